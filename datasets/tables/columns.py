"""What a table's headers and its file's name say about it."""

import re
from collections.abc import Collection, Mapping, Sequence

from samehand.errors import InputError

LABELS = ("user", "session", "sample")
LOG = "Log"  # tells apart files with clocks of their own; no header has capitals
TIMES = ("time", "press", "release")
NEEDS = {
    "events": ("time", "event"),
    "keystrokes": ("key", "press", "release"),
    "visits": ("time", "page"),
    "trials": ("claim",),
}
BROWSER = ("agent", "width", "height", "depth", "history", "country")
_OTHER_NAMES = {
    "user": "userid username subject subjectid participant participantid person"
    " account accountid customer customerid",
    "session": "sessionid sessionindex",
    "sample": "sampleid rep repetition trial trialid attempt",
    "time": "timestamp clienttimestamp eventtime datetime date ts t",
    "event": "eventtype type action state",
    "key": "keycode code char",
    "press": "presstime keydown downtime down",
    "release": "releasetime keyup uptime up",
    "x": "clientx pagex screenx",
    "y": "clienty pagey screeny",
    "page": "url pageurl pagepath",
    "agent": "useragent",
}
OURS = (*_OTHER_NAMES, "button", "pressed", "claim", "grade", *BROWSER[1:])
KNOWN = frozenset([*OURS, *" ".join(_OTHER_NAMES.values()).split()]) - {"t", "x", "y"}
UNIT = re.compile(r"[ _(\[]+(s|ms|us|ns)[)\]]?$")

_KIND = re.compile(
    r"(^|[._ -])(events?|keys|keystrokes|keyboard|mouse|pointer|visits|features|sessions?|browser"
    r"|trials)$",
    re.IGNORECASE,
)
_SESSION = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|\d{4}-\d\d-\d\d[^-]*|[^-]+"
_RECORDED_PAGE = re.compile(rf"((?>{_SESSION}))-(.+)\.\w+\.jsonl(\.gz)?")


def understand(
    headers: Sequence[str], mapped: Mapping[str, str], name: str
) -> tuple[str, dict[str, str]]:
    """The kind of table, and the header that each of our columns goes by."""
    ours = {column: theirs for column, theirs in mapped.items() if theirs in headers}
    plain = {re.sub(r"[ _.-]", "", UNIT.sub("", h)): h for h in headers if h not in ours.values()}
    ours = {column: plain[column] for column in OURS if column in plain} | ours
    guessed = dict(ours)
    for column, others in _OTHER_NAMES.items():
        if found := [plain[other] for other in others.split() if other in plain]:
            guessed.setdefault(column, found[0])
    kind = _kind(guessed, ours, len(headers), name.lower())
    if missing := [column for column in NEEDS.get(kind, ()) if column not in guessed]:
        raise InputError(f"a table of {kind} needs the column {lacks(missing[0], headers)}")
    used = {
        "events": ("time", "event", "key", "x", "y", "button", "pressed"),
        "moves": ("time", "x", "y"),
        "trials": ("claim", "grade"),
        "sessions": ("time", *BROWSER),
        "features": ("time",) if guessed.get("time") != "t" else (),
    }.get(kind) or NEEDS.get(kind, ())
    chosen = {column: guessed[column] for column in (*LABELS, *used) if column in guessed}
    return "events" if kind == "moves" else kind, chosen


def lacks(column: str, headers: Sequence[str]) -> str:
    listed = ", ".join(header[:30] for header in headers[:12]) + ", ..." * (len(headers) > 12)
    return f"'{column}'. It has: {listed}. Name yours with --column {column}=NAME."


def _kind(guessed: Collection[str], certain: Collection[str], width: int, name: str) -> str:
    def has(*columns: str) -> bool:
        return all(column in guessed for column in columns)

    if has("claim"):
        return "trials"
    if has("press", "release", "key"):
        return "keystrokes"
    if has("time", "event") and (has("key") or has("x", "y")):
        return "events"
    if "features" in name:
        return "features"
    if (has("agent") and not has("page")) or (
        re.search(r"(sessions?|browser)(\.\w+)*$", name) and any(map(has, BROWSER))
    ):
        return "sessions"
    if has("time", "x", "y") and "event" not in certain:
        return "moves" if width <= len(guessed) else "events"  # another column may be the event
    if has("time", "page") or "page" in certain:
        return "visits"
    if "press" in certain or "release" in certain:
        return "keystrokes"
    return "events" if "event" in certain or "key" in certain else "features"


def path_labels(parts: Sequence[str], file: str, folder: str) -> dict[str, str]:
    """Reads `user/session/sample` from a path's parts, leaving out words for kinds of table."""
    names = [name for part in parts if (name := _KIND.sub("", part))]
    if (page := _RECORDED_PAGE.fullmatch(file)) and _KIND.search(parts[-1]):
        return {"user": names[-2] if names[:-1] else folder, "session": page[1], "sample": page[2]}
    return dict(zip(LABELS, [*names[:2], *filter(None, ["/".join(names[2:])])], strict=False))
