"""What a table's headers and its file's name say about it."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from samehand.core.corpus import SAMPLE_LABELS
from samehand.core.modality import Modality
from samehand.datasets.tables import phones
from samehand.errors import InputError
from samehand.io.headers import ours_and_theirs
from samehand.modalities.web import Browser
from samehand.plugins.source import is_outside

LABELS = SAMPLE_LABELS
LOG = "Log"  # tells apart files with clocks of their own; no header has capitals
EXTRA = "Extra "  # before the header of a column that is not ours
FILE, FOLDER, NONE = "@file", "@folder", "none"  # for THEIRS in --column OURS=THEIRS
EVENT_COLUMNS = ("time", "event", "key", "x", "y", "button", "pressed")
METADATA = "metadata"  # for OURS: the column describes samples, and is no feature
HOLD = "hold"  # stands in for a keystroke's release
_OTHER_NAMES = {
    "user": "userid username subject subjectid participant participantid person"
    " account accountid customer customerid",
    "session": "sessionid sessionindex",
    "sample": "sampleid rep repetition trial trialid attempt",
    "time": "timestamp clienttimestamp eventtime datetime date ts t"
    " keytime systime systemtime unixtime epochtime epoch millis timemillis timestampms timems",
}
# Tables that are not one modality's own: a log of keys and pointer, and lists about samples.
_NEEDS = {"events": ("time", "event"), "trials": ("claim",)}
SIDE_TABLES = ("sessions", "trials", "metadata")  # they describe recordings, and hold none
UNIT = re.compile(r"[ _(\[]+(s|ms|us|ns)[)\]]?$")

_KINDS = "events?|keyboard|mouse|features|sessions?|browser|trials|" + phones.FILE_WORDS
_SESSION = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|\d{4}-\d\d-\d\d[^-]*|[^-]+"
_RECORDED_PAGE = re.compile(rf"((?>{_SESSION}))-(.+)\.\w+\.jsonl(\.gz)?")


class Lacking(InputError):
    """A table lacks a column, or has it under a name that we do not know."""


@dataclass(frozen=True)
class Vocabulary:
    """The columns that the modalities have, and the headers that may stand for them."""

    modalities: Mapping[str, Modality]
    options: Sequence[str] = ()  # OURS=THEIRS
    phone: bool | None = (
        None  # whether all pointer events are touch; if false, nothing is a phone's
    )

    @cached_property
    def timed(self) -> dict[str, Modality]:
        return {name: each for name, each in self.modalities.items() if each.times}

    @cached_property
    def other_names(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for names in (_OTHER_NAMES, *(each.other_names for each in self.modalities.values())):
            for column, others in names.items():
                found.setdefault(column, []).extend(map(_plain, others.split()))
        return found

    @cached_property
    def ours(self) -> list[str]:
        own = [column for each in (*self.timed.values(), Browser()) for column in each.columns]
        own += [channel for each in self.timed.values() for channel in each.channels]
        others = ["claim", "grade", "fraud", "genuine", HOLD, *phones.COLUMNS]
        return list(dict.fromkeys([*LABELS, *EVENT_COLUMNS, *others, *own]))

    @cached_property
    def _pairs(self) -> list[tuple[str, str]]:
        items: list[str] = []
        for item in self.options:  # after a path, + parts the options too: sample=a+b
            takes_parts = items and items[-1].partition("=")[0].strip() in (*LABELS, METADATA)
            items.append(f"{items.pop()}+{item}" if takes_parts and "=" not in item else item)
        return ours_and_theirs(items, [*self.ours, METADATA])

    @cached_property
    def metadata(self) -> list[str]:
        """The headers that are said to be metadata."""
        named = [theirs for ours, theirs in self._pairs if ours == METADATA]
        return [part.strip() for theirs in named for part in theirs.split("+")]

    @cached_property
    def mapped(self) -> dict[str, str]:
        found: dict[str, str] = {}
        for ours, theirs in (pair for pair in self._pairs if pair[0] != METADATA):
            if f"+{found.get(ours, theirs)}+" not in f"+{theirs}+" and theirs != NONE:
                raise InputError(f"--column makes {ours} both '{found[ours]}' and '{theirs}'.")
            if ours not in LABELS and {FILE, FOLDER} & set(theirs.split("+")):
                raise InputError(
                    f"Only user, session and sample can come from the path, not {ours}."
                )
            found[ours] = theirs
        return found

    @cached_property
    def dismissed(self) -> set[str]:
        return {ours for ours, theirs in self.mapped.items() if theirs == NONE}

    def parts(self, label: str) -> list[str]:
        """Of a label that is not just one column."""
        if label not in self.mapped:
            return []
        parts = [part.strip() for part in self.mapped[label].split("+")]
        return parts if len(parts) > 1 or parts[0] in (FILE, FOLDER) else []

    def is_from_path(self, label: str) -> bool:
        return bool(self.parts(label)) and set(self.parts(label)) <= {FILE, FOLDER}

    def label_parts(self, headers: Sequence[str], *labels: str) -> list[str]:
        """The headers that labels are put together from. A part may go by our name for it."""
        parts = [part for label in labels or LABELS for part in self.parts(label)]
        guessed = self.guess(headers) if parts else {}
        found = [part if part in headers else guessed.get(part) for part in parts]
        return [name for name in found if name and name not in (FILE, FOLDER)]

    def guess(self, headers: Sequence[str]) -> dict[str, str]:
        """The header that each of our columns goes by, from names alone."""
        plain = {_plain(h): h for h in headers}
        found = {column: plain[_plain(column)] for column in self.ours if _plain(column) in plain}
        for column, others in self.other_names.items():
            if named := next(filter(plain.__contains__, others), None):
                found.setdefault(column, plain[named])
        return phones.guess(headers, found)

    @cached_property
    def headers(self) -> set[str]:
        """Those that tell a header from a title."""
        others = [name for names in self.other_names.values() for name in names]
        return {*self.ours, *others} - {"t", *phones.XYZ} | set(self.mapped.values()) - {NONE}

    def understand(
        self, headers: Sequence[str], name: str, steady: Collection[str] = ()
    ) -> tuple[str, dict[str, str]]:
        """The kind of table, and the header that each of our columns goes by.

        Columns that are `steady` within a recording cannot be its events' types.
        """
        given = {column: theirs for column, theirs in self.mapped.items() if theirs in headers}
        named = self.guess([h for h in headers if h not in (*given.values(), *self.metadata)])
        guessed = {c: h for c, h in named.items() if c not in self.dismissed} | given
        certain = {c for c, h in guessed.items() if c in given or _plain(c) == _plain(h)}
        others = set(headers) - {*guessed.values(), *steady, *self.metadata, "synthetic"}
        is_bare = not others or "event" in self.dismissed or "pressed" in given
        kind = self._outside(guessed, name := name.lower())
        has_phone = self.phone is not False
        if not kind and "features" not in name and phones.is_motion(guessed, others, has_phone):
            kind = "motion"
        kind = kind or _kind(guessed, certain, is_bare, name)
        modality = self.timed.get(kind)
        needs = tuple(modality.columns) if modality else _NEEDS.get(kind, ())
        if kind == "keys" and HOLD in guessed and "release" not in guessed:
            needs = ("key", "press", HOLD)
        if missing := [column for column in needs if column not in guessed]:
            rows = modality.rows or kind if modality else kind
            raise Lacking(f"a table of {rows} needs the column {lacks(missing[0], headers)}")
        used = {
            "events": EVENT_COLUMNS,
            "moves": ("time", "x", "y", *{"pressed"} & given.keys()),
            "trials": ("claim", "grade"),
            "sessions": tuple(Browser.columns),
            "features": ("time",) if guessed.get("time") != "t" else (),
            "motion": ("time", "sensor", *phones.XYZ) if "z" in guessed else (),
        }.get(kind, needs)
        if kind in ("keys", "events", "moves"):
            used += (*phones.columns_of(kind, guessed, given),) * has_phone
        elif modality and "sensor" not in used:
            used += (*needs, *modality.channels)
        chosen = {column: guessed[column] for column in (*LABELS, *used) if column in guessed}
        return "events" if kind == "moves" else kind, chosen

    def _outside(self, guessed: Collection[str], name: str) -> str | None:
        """A plugin's table is known by its file's name, or by a column that only it has."""
        plugins = {n: m for n, m in self.timed.items() if is_outside(type(m).__module__)}
        taken = {c for n, m in self.timed.items() if n not in plugins for c in m.columns}
        for table, modality in sorted(plugins.items(), key=lambda item: -len(item[1].columns)):
            has_all = set(modality.columns) <= set(guessed) and set(modality.columns) - taken
            if has_all or table in re.split(r"[._ -]", name):
                return table
        return None

    @cached_property
    def _kind_word(self) -> re.Pattern[str]:
        own = [word for m in self.timed.values() for word in (m.table, m.file or m.table)]
        return re.compile(f"(?i)(^|[._ -])({'|'.join([*map(re.escape, own), _KINDS])})$")

    def without_kind(self, name: str) -> str:
        return self._kind_word.sub("", name)

    def path_labels(self, parts: Sequence[str], file: str = "", folder: str = "") -> dict[str, str]:
        """Reads `user/session/sample` from a path's parts, leaving out words for kinds of table."""
        names = [name for part in parts if (name := self.without_kind(part))]
        if (page := _RECORDED_PAGE.fullmatch(file)) and self._kind_word.search(parts[-1]):
            user = names[-2] if names[:-1] else folder
            return {"user": user, "session": page[1], "sample": page[2]}
        labels = [*names[:2], *filter(None, ["/".join(names[2:])])]
        return dict(zip(LABELS, labels, strict=False))


@lru_cache(maxsize=2**14)
def _plain(header: str) -> str:
    return re.sub(r"[ _.-]", "", UNIT.sub("", header.lower()))


def lacks(column: str, headers: Sequence[str]) -> str:
    listed = ", ".join(header[:30] for header in headers[:12]) + ", ..." * (len(headers) > 12)
    return f"'{column}'. It has: {listed}. Name yours with --column {column}=NAME."


def _kind(guessed: Collection[str], certain: Collection[str], is_bare: bool, name: str) -> str:
    def has(*columns: str) -> bool:
        return all(column in guessed for column in columns)

    if has("claim"):
        return "trials"
    if has("press", "release", "key"):
        return "keys"
    if has("time", "event") and (has("key") or has("x", "y")):
        return "events"
    if has("press", "key") and HOLD in certain and not has("event") and "features" not in name:
        return "keys"
    if "features" in name:
        return "features"
    if (has("agent") and not has("page")) or (
        re.search(r"(sessions?|browser)(\.\w+)*$", name)
        and any(map(has, set(Browser.columns) - {"time", "address"}))
    ):
        return "sessions"
    if has("time", "x", "y") and "event" not in certain:
        return "moves" if is_bare else "events"  # another column may be the event
    if has("time", "page") or "page" in certain:
        return "visits"
    if "press" in certain or "release" in certain:
        return "keys"
    return "events" if "event" in certain or "key" in certain else "features"
