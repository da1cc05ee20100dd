"""What `--attack` names."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from samehand.crashes import at_work
from samehand.errors import InputError
from samehand.plugins import registry, specs
from samehand.plugins.files import BrokenPlugin
from samehand.plugins.interfaces import Attack


class BrokenAttack(BrokenPlugin):
    """It costs a row whose system is not at fault."""


@dataclass(frozen=True)
class NamedAttack:
    name: str  # without its folder, so that a baseline holds from anywhere
    spec: str
    plugin: Attack
    from_python: bool = False

    @property
    def metric(self) -> str:
        return f"iapar_{self.name}"


def listed(given: Any) -> list[Any]:
    """Each attack or grid by itself. A comma parts attacks, unless a parameter's value follows."""
    found: list[Any] = []
    for item in given if isinstance(given, list | tuple) else [given] if given else []:
        if not isinstance(item, str | os.PathLike):
            found.append(item)
            continue
        texts: list[str] = []
        for part in map(str.strip, specs.split(os.fspath(item), ",")):
            head = part.partition(":")[0]
            is_code = head.endswith(".py") or specs.code_in(":".join(part.split(":")[:2]))
            is_name = is_code or registry.exists(Attack, head)
            if texts and "=" in texts[-1] and not is_name:
                texts[-1] += f",{part}"
            else:
                texts.append(part)
        found += texts
    return found


def resolve(given: Any) -> tuple[NamedAttack, ...]:
    """From specs, grids, .py files and instances."""
    found = list(dict.fromkeys(attack for item in listed(given) for attack in _points(item)))
    names = [attack.name for attack in found]
    for name in {name for name in names if names.count(name) > 1}:
        raise InputError(f"Two attacks are called '{name}'. Rename one of them.")
    return tuple(found)


def _points(item: Any) -> Sequence[NamedAttack]:
    if isinstance(item, Attack):
        spec = registry.spec_of(registry.checked(item))
        return [NamedAttack(_name(spec), str(spec), item, from_python=True)]
    if not isinstance(item, str):
        raise InputError(f"{item!r} is not an attack: pass a name or an Attack's instance.")
    try:
        with at_work(item):
            grid = specs.expand(item)
            return [NamedAttack(_name(s), str(s), registry.create(Attack, s)) for s in grid]
    except BrokenPlugin as error:
        raise InputError(f"The attack cannot be loaded. {error}") from None


def _name(spec: specs.Spec) -> str:
    place, attribute = specs.code_in(spec.name) or (spec.name, "")
    return re.sub(r"\s", "_", str(specs.Spec(attribute or Path(place).stem, spec.parameters)))
