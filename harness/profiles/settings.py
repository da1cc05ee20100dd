"""What a profile folder keeps beside the data: its system, FAR, pooling and seed."""

import os
import re
from dataclasses import dataclass, field, fields, replace
from numbers import Real
from typing import Any

from samehand.core.corpus import Corpus
from samehand.errors import InputError, at_least, within
from samehand.evaluation.outside import system as outside
from samehand.plugins import files, modalities, specs, systems
from samehand.plugins.interfaces import Algorithm
from samehand.plugins.provenance import Provenance
from samehand.plugins.source import COMPUTING, digest, is_outside, package_digest


@dataclass(frozen=True)
class Settings:
    system: str = "recommended"
    own_code: bool = False  # given as a Python object, which a name cannot bring back
    far: float = 0.01
    probe: int = 1
    seed: int = 0
    checks: bool = True  # for replayed and machine-made recordings
    modalities: tuple[str, ...] = ()  # the tables whose Modality is not built in
    secret: str = field(default="", repr=False)  # of its digests; only a masked folder has one
    phones: bool = True  # if not, as 0.1.0 made it: touch is pointer events, with no channels
    real_keys: bool = False  # whether those were asked for
    background: str = ""  # the digest of the one that the folder keeps

    def __post_init__(self) -> None:
        if self.checks not in (True, False):
            raise InputError(f"`checks` is True or False, not {self.checks!r}.")
        if not (isinstance(self.far, Real) and 0 < self.far < 1):
            raise InputError(f"A FAR is a fraction between 0 and 1, as 0.01 is, not {self.far!r}.")
        within("probe", self.probe, 1, 1_000_000)
        at_least("seed", self.seed, 0)

    @classmethod
    def of(cls, stored: dict[str, Any]) -> "Settings":
        return cls(**{each.name: stored.get(each.name, each.default) for each in fields(cls)})

    def naming(self, system: Any) -> "Settings":
        if system is None:
            return self
        own_code = not isinstance(system, str | os.PathLike)
        return replace(self, system=_one(system).spec, own_code=own_code)

    def algorithm(self, given: Any) -> Algorithm:
        """Only the caller may name a file or an import path: the folder could name any code."""
        words = [w for w in re.split(r"[:=+(),]", self.system) if not re.fullmatch(r"[-\d.e]*", w)]
        names_code = "estimator" in map(str.strip, words) or re.search(r"[./\\]", "".join(words))
        if given is None and (self.own_code or names_code or specs.may_name_class(self.system)):
            raise InputError(
                f"These profiles use {self.system}, which is not built in. If you trust it, name "
                "it with --system."
            )
        return (_one(self.system if given is None else given).algorithm or Algorithm()).unchecked

    def holding(self, corpus: Corpus) -> "Settings":
        """Without its Modality, a table would be left out of the scores in silence."""
        found = modalities.of(corpus)
        if lost := [name for name in self.modalities if name in found and not found[name].table]:
            raise InputError(
                f"These profiles hold {lost[0]}, which is not built in. Install its plugin, or "
                "name its file: DATA:modality=FILE.py, or for `enrol`, --modality FILE.py"
            )
        outside = [name for name, each in found.items() if is_outside(type(each).__module__)]
        return replace(self, modalities=tuple(outside))

    def code(self, algorithm: Algorithm) -> str | None:
        source = None if self.modalities else Provenance.of(algorithm).key
        return source and digest(source, package_digest((*COMPUTING, "profiles")), repr(algorithm))


def _one(system: Any) -> systems.System:
    files.forget()
    found, *others = systems.resolve(system)
    if others or found.broken:
        raise InputError(found.broken or f"{system} is a grid; name one system.")
    outside.refuse(found.algorithm)
    return found
