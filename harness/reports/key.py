"""What each column of a report's tables holds."""

import re
from collections.abc import Sequence

from samehand.evaluation.results import Result, shown_metrics
from samehand.metrics.summary import metric
from samehand.reports.settings import natural
from samehand.reports.tables import Table, heading

_COLUMNS = {
    "system": "The algorithm, with its parameters, or its label in a suite.",
    "uses": "The kinds of data that the system read.",
    r"rank \d+ %": (
        "The share of probes whose true profile is among the first so many. Higher is better."
    ),
    "FRR % at FAR .*": "FRR at the lowest threshold that keeps FAR within this. Lower is better.",
    "SD": "The standard deviation of the first metric over seeds.",
    ".* vs (best|ref\\.)": (
        "The first metric less that of the best system on the same trials, or of the reference."
    ),
    "published.*": "A figure from the literature, whose source stands under the table.",
    "people": "How many people the group's trials claim or identify.",
    "seconds": (
        "The time to fit, with any members, and to score the test trials. Features that systems "
        "share are charged to the first that needs them. Compiling and importing are left out."
    ),
    "profile": "One enrolled person.",
    "true": "A query's true level of misuse.",
    r"L\d|genuine|impostor": "How many were predicted at this level. L1 is normal use.",
    r"[\d,]+": "Rank 1 in a random pool of this many people.",
    "case|observed": "What the profiles decide on a genuine sample, and how often.",
    "points": "Summed over tasks: the share of its rivals that the system beat.",
    "tasks entered": "Of those with two or more systems.",
    "first": "The tasks in which no system earned more points.",
    "rivals beaten %": "Its mean points over the tasks that it entered.",
}
_SETTING = "A group, or a part of the data, protocol, seed or system that varies between rows."


def column_key(tables: Sequence[Table], tasks: Sequence[list[Result]]) -> dict[str, str]:
    """Meanings by heading. Headings with one meaning are listed together."""
    names = ["far", "frr", *(name for rows in tasks for name in shown_metrics(rows))]
    names += [figure.metric for rows in tasks for figure in rows[0].published]
    metrics = {heading(name): _summary(name) for name in names}
    headings: dict[str, list[str]] = {}
    for header in dict.fromkeys(header for table in tables for header in table.headers):
        fixed = (text for pattern, text in _COLUMNS.items() if re.fullmatch(pattern, header))
        headings.setdefault(next(fixed, metrics.get(header, _SETTING)), []).append(header)
    return {"; ".join(sorted(same, key=natural)): meaning for meaning, same in headings.items()}


def _summary(name: str) -> str:
    plugin = metric(name)
    first = " ".join((plugin.__doc__ or "").strip().split("\n\n")[0].split())
    return f"{first} {'Lower' if plugin.lower_is_better else 'Higher'} is better.".strip()
