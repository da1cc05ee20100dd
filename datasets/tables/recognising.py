"""Tells what kind of table one is, from its headers and else from its first rows."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePath
from shlex import quote

import polars as pl

from samehand.core.modality import Modality
from samehand.datasets.events import sensors
from samehand.datasets.events.words import OTHER
from samehand.datasets.tables import headerless, phones
from samehand.datasets.tables.columns import LABELS, NONE, Lacking, Vocabulary
from samehand.datasets.tables.paths import Place, widened
from samehand.datasets.tables.resemblance import resemblance
from samehand.errors import InputError
from samehand.io import values
from samehand.io.tables import split_name

HEAD_ROWS, HEAD_FILES = 2000, 5
PATH = "@path"  # a column for the sensor that a path names


@dataclass(frozen=True, eq=False)
class Found:
    """A table that is not parsed yet."""

    name: str  # for messages
    frame: pl.LazyFrame
    schema: Mapping[str, pl.DataType]
    kind: str
    ours: Mapping[str, str]  # the header that each of our columns goes by
    labels: Mapping[str, str]  # what its path says
    size: int  # of its file
    modality: Modality | None  # if it is one timed modality's own table
    place: Place
    extras: tuple[str, ...] = ()  # other headers to read, as text

    @property
    def is_timed(self) -> bool:
        return self.kind == "events" or self.modality is not None

    @property
    def says_touch(self) -> bool:
        return phones.says_touch(self.place.path + "/" + "/".join(self.place.names))

    @property
    def times(self) -> tuple[str, ...]:
        return self.modality.times if self.modality else ("time",)


def recognise(
    name: str, frame: pl.LazyFrame, vocabulary: Vocabulary, place: Place, size: int
) -> Found:
    _check_header(frame, vocabulary, place)
    frame = widened(phones.flattened(frame), place, vocabulary)
    schema, file = frame.collect_schema(), PurePath(name).name
    try:
        kind, ours = vocabulary.understand(list(schema), file)
    except Lacking:
        kind, ours = _by_values(_head(frame), vocabulary, file)
    if kind == "motion" and "z" in ours and "sensor" not in ours:
        frame, ours = frame.with_columns(_sensor(place, ours)), ours | {"sensor": PATH}
        schema = frame.collect_schema()
    labels = place.labels(vocabulary, "user" in ours)
    return Found(name, frame, schema, kind, ours, labels, size, vocabulary.timed.get(kind), place)


def _sensor(place: Place, ours: Mapping[str, str]) -> pl.Expr:
    for part in reversed([place.parent, *place.folders, *place.names]):
        if kind := sensors.named_in(part):
            word = part if kind == OTHER else sensors.SPELT.get(kind, kind)
            return pl.lit(word).alias(PATH)
    options = " ".join(f"--column {quote(f'acceleration_{a}={ours[a]}')}" for a in phones.XYZ)
    raise InputError(
        "it has x, y and z, but no column or file name says of which sensor, such as "
        f"accelerometer, gyroscope or gravity.\nIf it is acceleration, add {options}"
    )


def head_of(batch: Sequence[Found]) -> pl.DataFrame:
    """The first rows of a few like tables, as text, with each one's position in `File`."""
    chosen = batch[:: math.ceil(len(batch) / HEAD_FILES)]
    return pl.concat(_head(table.frame, number) for number, table in enumerate(chosen))


def _head(frame: pl.LazyFrame, number: int = 0) -> pl.DataFrame:
    schema = {
        name: dtype for name, dtype in frame.collect_schema().items() if not dtype.is_nested()
    }
    texts = [values.as_text(name, dtype) for name, dtype in schema.items()]
    return frame.head(HEAD_ROWS).with_columns(File=number).select(*texts, "File").collect()


def _check_header(frame: pl.LazyFrame, vocabulary: Vocabulary, place: Place) -> None:
    """Features may be numbered, but a first row of data must not name the columns."""
    headers = frame.collect_schema().names()
    numerals = [name for name in headers if headerless.is_numeral(name)]
    counted = [[str(n) for n in range(first, first + len(numerals))] for first in (0, 1)]
    if numerals in counted or {*LABELS, "time"} & vocabulary.guess(headers).keys():
        return
    if set(vocabulary.mapped.values()) & set(headers):
        return
    head = _head(frame)
    below = [
        name
        for name, cell in zip(head.columns[:-1], head.row(0) if head.height else (), strict=False)
        if headerless.is_numeral((cell or "").strip())
    ]
    if below == numerals and split_name(PurePath(place.file))[1] not in headerless.SUFFIXES:
        raise InputError("its first row is data, not a header. Add a row that names the columns.")
    if below == numerals:
        found = resemblance(head, {})
        options = [
            f"--header {found.header(headers)}",
            *(f"--value {word}" for word in found.words),
        ]
        raise InputError(
            f"its first line is data, not a header. Name the columns, as in {' '.join(options)}"
        )


def _by_values(head: pl.DataFrame, vocabulary: Vocabulary, file: str) -> tuple[str, dict[str, str]]:
    """Where the headers are not enough, the first rows may settle it, or show what to advise."""
    headers = head.columns[:-1]
    known = vocabulary.guess(headers) | {o: h for o, h in vocabulary.mapped.items() if h in headers}
    labels = ["File", *(known[label] for label in LABELS if label in known)]
    groups = head.n_unique(labels)
    steady = [h for h in headers if h not in labels and head.n_unique([*labels, h]) == groups]
    try:
        return vocabulary.understand(headers, file, [*steady, *vocabulary.label_parts(headers)])
    except Lacking as lacking:
        seen, cause = resemblance(head, known), str(lacking)
        if (found := seen.options(known)) and found[1]:
            rows, options = found
            cause = cause.rpartition(" Name yours")[0]
            raise InputError(f"{cause} To read it as {rows}, add {options}") from None
        if "hold" in seen.roles and "time" not in seen.roles:
            cause = (
                f"it has keys and how long they were held ('{seen.roles['hold']}'), but no clock. "
                "Keystrokes need the time of each press, in a column `press`."
            )
        elif seen.signs or not seen.has_features:
            raise
        timed = [ours for ours in ("key", "event", "press", "release", "page") if ours in known]
        if not timed:
            raise
        options = " ".join(f"--column {ours}={NONE}" for ours in timed)
        raise InputError(f"{cause}\nIf each row is a sample of features, add {options}") from None
