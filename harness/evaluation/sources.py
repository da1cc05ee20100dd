"""Turns what the user calls their data into a dataset, with a stand-in for an absent corpus."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypedDict

from platformdirs import user_data_path

from samehand.caches import in_home
from samehand.core.corpus import Corpus
from samehand.core.modality import Modality
from samehand.errors import CorpusAbsent, InputError, unknown
from samehand.plugins import channels, modalities, registry, specs
from samehand.plugins.interfaces import Algorithm, Dataset, Voter

Folder = str | os.PathLike[str] | None
Pairs = Mapping[str, str | Sequence[str]] | str | Sequence[str] | None
KEYS = ("masked", "real")


class Reading(TypedDict, total=False):
    """How to read one's own tables: keywords of every verb that takes data.

    Attributes:
        column: Other names for columns, as {"user": "subject"} or "user=subject".
        header: Column names for files that have none, as a list or "event,key,time".
        value: Other words for events, as {"keydown": "P"} or "keydown=P".
        keys: "masked" or "real", for any data, as in `DATA:keys=masked`.
    """

    column: Pairs
    header: str | Sequence[str] | None
    value: Pairs
    keys: str | None


@dataclass(frozen=True)
class Data:
    label: str  # how a command would name it
    dataset: Dataset
    root: Path
    absent: str = ""  # for a stand-in: what is missing and how to get it
    masked: bool = False
    channels: tuple[str, ...] = ()  # to keep, or after a minus to drop; by default it keeps all

    def files(self) -> list[Path] | None:
        return self.dataset.files(self.root)

    def erased(self) -> frozenset[str]:
        """Whom any studies in it mark as erased."""
        return frozenset(getattr(self.dataset, "erased", set)())

    @property
    def is_public(self) -> bool:
        """Whether it may be read from the data folder, unlike generated data or one's own."""
        return not getattr(self.dataset, "path", None) and self.files() != []

    def knowing(self, held: Sequence[Modality]) -> "Data":
        """With these modalities at hand, though the data need not hold them."""
        if not held or not hasattr(self.dataset, "held"):
            return self
        tables = {modality.table for modality in held}
        named = tuple(m for m in getattr(self.dataset, "modality", ()) if m.table not in tables)
        given: dict[str, Any] = {"held": tuple(held), "modality": named}
        return replace(self, dataset=replace(self.dataset, **given))

    def load(self, seed: int = 0) -> Corpus:
        corpus = modalities.typed(self.dataset.load(self.root, seed))
        corpus = channels.chosen(corpus, self.channels) if self.channels else corpus
        return modalities.masked(corpus) if self.masked else corpus

    def with_keys(self, keys: str | None) -> "Data":
        if not is_masked(keys) or self.masked:
            return self
        return replace(self, label=_masked_label(self.label), masked=True)


@dataclass(frozen=True)
class _Read(Dataset):
    corpus: Corpus = field(repr=False)

    def files(self, root: Path) -> None:
        return None

    def load(self, root: Path, seed: int) -> Corpus:
        return self.corpus


def is_masked(keys: str | None) -> bool:
    if keys not in (None, *KEYS):
        raise unknown("value of keys", str(keys), KEYS)
    return keys == "masked"


def data_folder(given: Folder) -> Path:
    """Where public corpora are kept: the argument, else $SAMEHAND_DATA, else the user's own."""
    named = given or os.environ.get("SAMEHAND_DATA")
    return Path(named).expanduser() if named else in_home(user_data_path) or Path("samehand-data")


def resolve(
    data: Any,
    data_dir: Folder = None,
    reading: Reading | None = None,
    in_suite: bool = False,
    name: str | None = None,
) -> list[Data]:
    """`data` is a dataset's spec or grid, a path, a Dataset, a Corpus or a data frame.

    The last two have no label of their own, so `name` keeps them apart from others in the store.
    """
    if name is not None and not (isinstance(name, str) and name.strip() and name.isprintable()):
        raise InputError(f"A name is one line of text, not {name!r}.")
    called = f" '{name}'" if name else ""
    root, given = data_folder(data_dir), _parameters(reading or {})
    if (data_dir or os.environ.get("SAMEHAND_DATA")) and not root.is_dir():
        raise InputError(f"The data folder {root} does not exist.")
    if not in_suite:
        _refuse_ambiguous(data, root)
    if isinstance(data, Corpus):
        _refuse_unread(_Read, "a Corpus", given)
        named = [Data(f"corpus{called}", _Read(data), root)]
    elif isinstance(data, Dataset):
        _refuse_unread(type(data), type(data).__name__, given)
        joined: dict[str, Any] = {name: (*getattr(data, name), *given[name]) for name in given}
        data = replace(data, **joined) if joined else data
        named = [Data(str(registry.spec_of(data)), registry.checked(data), root)]
    elif isinstance(data, str | os.PathLike):
        named = [_named(spec, root) for spec in _specs(data, given)]
    else:
        files: Any = registry.find(Dataset, "files")
        named = [Data(f"data frame{called}", files.of(data, **given), root)]
    keys = (reading or {}).get("keys")
    return [_present(each.with_keys(keys), strict=bool(data_dir)) for each in named]


def one(data: Any, data_dir: Folder = None, reading: Reading | None = None) -> Data:
    """As `resolve`, where neither a grid nor a stand-in will do."""
    source, *others = resolve(data, data_dir, reading)
    if others or source.absent:
        raise InputError(source.absent or f"{data} is a grid; name one dataset.")
    return source


def is_plain(data: Any) -> bool:
    """Whether it is a path or a frame, with no word of how to read it."""
    is_spec = isinstance(data, str) and not os.path.lexists(data)
    return not (isinstance(data, Corpus | Dataset) or is_spec)


def background(data: Any, beside: Data, data_dir: Folder, reading: Reading, in_suite: bool) -> Data:
    """Other people, masked if the data is. A plain path or frame is read as the data is."""
    source, *others = resolve(data, data_dir, reading if is_plain(data) else None, in_suite)
    if others:
        raise InputError(f"The background {data} is a grid; name one dataset.")
    if source.masked and not beside.masked:
        raise InputError("The background's keys are masked, and the data's are not.")
    if source.absent and "seed" in specs.defaults(type(source.dataset)):
        [other] = resolve(f"{source.label}:seed=1")  # than a stand-in for the data
        source = replace(other, absent=source.absent)
    return source.with_keys("masked" if beside.masked else None)


def spelling(data: Data) -> str | None:
    """The word that names this very data in a command, if there is one."""
    for text in (data.label, f"{data.label}:"):
        with suppress(InputError):
            _refuse_ambiguous(text, data.root)
            if [_named(spec, data.root) for spec in _specs(text, {})] == [replace(data, absent="")]:
                return text
    return None


def _parameters(reading: Reading) -> dict[str, tuple[str, ...]]:
    """The options that are given, as parameters of a dataset."""
    found = {}
    for name, given in reading.items():
        if name not in Reading.__annotations__:
            raise TypeError(f"unexpected keyword argument '{name}'")
        if isinstance(given, str) and name == "header":
            given = given.split(",")
        if name != "keys" and (items := _items(given)):
            found["columns" if name == "column" else name] = items
    return found


def _items(given: Any) -> tuple[str, ...]:
    if isinstance(given, Mapping):
        return tuple(f"{ours}={each}" for ours, theirs in given.items() for each in _items(theirs))
    if isinstance(given, Iterable) and not isinstance(given, str):
        return tuple(map(str, given))
    return () if given is None else (str(given),)


def _refuse_unread(dataset: type, name: str, given: Iterable[str]) -> None:
    for option in (option for option in given if option not in specs.defaults(dataset)):
        raise InputError(f"--{option.removesuffix('s')} is for your own files, not for {name}.")


def _refuse_ambiguous(data: Any, root: Path) -> None:
    """A bare name could mean a dataset or the user's own folder."""
    both = isinstance(data, str) and os.path.lexists(data) and registry.exists(Dataset, data)
    if both and Path(data).resolve() != (root / data).resolve():
        raise InputError(
            f"'{data}' is both a dataset and a file or folder here. Write ./{data} for yours, "
            f"or '{data}:' for the dataset."
        )


def _specs(data: str | os.PathLike[str], given: Mapping[str, tuple[str, ...]]) -> list[specs.Spec]:
    text = os.fspath(data)
    if not isinstance(data, str):
        found = [specs.Spec(text if os.sep in text else f".{os.sep}{text}", {})]
    else:
        found = [specs.Spec(text, {})] if os.path.lexists(text) else specs.expand(text)
    return [_with(spec, given) for spec in found]


def _with(spec: specs.Spec, given: Mapping[str, tuple[str, ...]]) -> specs.Spec:
    """Options go after the path, so that a result's label and command hold them."""
    parameters = dict(spec.parameters)
    for name, items in given.items():
        if name == "header" and name in parameters:
            raise InputError("The header is given twice: after the path, and by --header.")
        written = specs.as_text([item or "()" for item in items])
        parameters[name] = f"{parameters[name]}+{written}" if name in parameters else written
    if given and _is_plugin(spec):
        _refuse_unread(registry.find(Dataset, spec.name), spec.name, given)
    return specs.Spec(spec.name, parameters)


def _is_plugin(spec: specs.Spec) -> bool:
    return bool(specs.code_in(spec.name)) or registry.exists(Dataset, spec.name)


def _named(spec: specs.Spec, root: Path) -> Data:
    """A dataset may have `keys` of its own as well, as in `aalto:keys=30+masked`."""
    others = dict(spec.parameters)
    values = specs.split(others.pop("keys"), "+") if "keys" in others else []
    if own := [value for value in values if value not in KEYS]:
        if not _has_own(spec, "keys"):
            raise unknown("value of keys", own[0], KEYS)
        others["keys"] = "+".join(own)
    chosen: tuple[str, ...] = ()
    if "channels" in others and not _has_own(spec, "channels"):
        chosen = tuple(specs.split(others.pop("channels"), "+")) or (channels.NONE,)
    dataset = _create(specs.Spec(spec.name, others))
    return Data(str(spec), dataset, root, masked="masked" in values, channels=chosen)


def _has_own(spec: specs.Spec, parameter: str) -> bool:
    return _is_plugin(spec) and parameter in specs.defaults(registry.find(Dataset, spec.name))


def _masked_label(label: str) -> str:
    joined, count = re.subn(r"(?<=:keys=)[^:]*", r"\g<0>+masked", label, count=1)
    return joined if count else f"{label}:keys=masked"


def _create(spec: specs.Spec) -> Dataset:
    if _is_plugin(spec):
        return registry.create(Dataset, spec)
    if not os.path.lexists(spec.name):
        if set(spec.name) & set("./\\"):
            raise InputError(f"There is no file or folder {spec.name}.")
        if registry.exists(Algorithm, spec.name) or registry.exists(Voter, spec.name):
            raise InputError(f"'{spec.name}' is a system, not data. Name the data before it.")
        raise unknown("dataset, file or folder", spec.name, registry.names(Dataset))
    return registry.create(
        Dataset, specs.Spec("files", {"path": f"({spec.name})", **spec.parameters})
    )


def _present(data: Data, strict: bool) -> Data:
    """A folder that the user named in the call must hold the corpus."""
    try:
        data.files()
    except CorpusAbsent as absent:
        stand_in = data.dataset.stand_in()
        if strict or stand_in is None:
            raise
        label = stand_in + f":channels={'+'.join(data.channels)}" * bool(data.channels)
        dataset = registry.create(Dataset, stand_in)
        other = Data(label, dataset, data.root, str(absent), channels=data.channels)
        return other.with_keys("masked") if data.masked else other
    return data
