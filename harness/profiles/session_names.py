"""Finds sessions whose name would give away what masking hides: an address, or what was typed."""

import logging
import re
from dataclasses import replace

import polars as pl

from samehand.core.corpus import Corpus
from samehand.core.frames import mapped
from samehand.modalities.feature_names import spelt
from samehand.modalities.features import TYPED, Features
from samehand.modalities.keys import UNSHIFTED, Keys
from samehand.modalities.web import Visits

log = logging.getLogger("samehand")
ADDRESS = r"(?i)://|^/|\?.+=|%2f|\w@\w|[a-z\d]\.[a-z]{2,}\b|\b\d{1,3}(\.\d{1,3}){3}\b"
ERASED = r"[^\x08]\x08"  # a character and the Backspace after it
SLIPS = 8  # in a row
TELLING = 4  # characters; a shorter part of a text matches by chance
SHORTEST = 2  # characters of a whole text
SESSION, TEXT = pl.col("session"), pl.col("text")


def relabelled(corpus: Corpus) -> Corpus:
    """With a number for each session that is named by an address or by what was typed in it."""
    labels, tables = corpus.samples.select("user", "session"), corpus.recordings.tables
    telling = SESSION.str.contains(ADDRESS)
    if any(c.use.endswith("session") and TYPED.fullmatch(c.column) for c in corpus.columns):
        telling |= SESSION.is_not_null()
    if "page" in tables.get(Visits.table, ()):
        pages = tables[Visits.table]["page"].unique().implode()
        telling |= SESSION.is_in(pages) & (SESSION.str.len_chars() >= TELLING)
    if Features.table in tables and (keys := spelt(tables[Features.table].columns)):
        telling |= mapped(labels["session"], lambda name: _is_made_of(name, keys), pl.Boolean)
    if texts := [*_of_keys(corpus), *_of_columns(corpus)]:
        typed = pl.concat(rows.cast({"sample": pl.UInt32}) for rows in texts)
        named = typed.with_columns(labels["session"][typed["sample"]]).filter(_tells())
        telling |= pl.int_range(pl.len()).is_in(named["sample"].implode())
    marked = labels.with_columns(telling=telling.fill_null(False))
    marked = marked.select(pl.col("telling").any().over("user", "session"))
    if not marked["telling"].any():
        return corpus
    log.warning("Sessions that were named by an address or by typed text are numbered instead.")
    number = pl.format("masked-{}", pl.Series(corpus.sessions + 1))
    renamed = pl.when(marked["telling"]).then(number).otherwise(SESSION)
    return replace(corpus, samples=corpus.samples.with_columns(session=renamed))


def _of_keys(corpus: Corpus) -> list[pl.DataFrame]:
    """The `text` of each `sample`, as corrected."""
    if "key" not in (table := corpus.recordings.tables.get(Keys.table, pl.DataFrame())):
        return []
    keys, text = table.select("sample", text=pl.col("key").replace("backspace", "\b")), TEXT
    for _ in range(SLIPS):
        text = text.str.replace_all(ERASED, "")
    texts = keys.filter(TEXT.str.len_chars() == 1).group_by("sample").agg(TEXT.str.join())
    return [texts.with_columns(text)]


def _of_columns(corpus: Corpus) -> list[pl.DataFrame]:
    """The texts in metadata and features such as `pin`, or in a row of digits or keys' codes."""
    features = corpus.recordings.tables.get(Features.table, pl.DataFrame({"sample": []}))
    described = corpus.samples.drop("sample", strict=False).with_row_index("sample")
    named = [c.name for c in described if TYPED.fullmatch(c.name) and not c.dtype.is_nested()]
    texts = []
    for table, names in (described, named), (features, Features().withheld(features)):
        cells = [table[name].cast(pl.String).str.strip_suffix(".0") for name in names]
        texts += [table.select("sample", text=each) for each in cells]
        for row in (cells, [mapped(each, _character) for each in cells]) if cells else ():
            texts.append(table.select("sample", text=pl.concat_str(row, ignore_nulls=True)))
    return texts


def _character(code: str) -> str:
    return chr(int(code)) if re.fullmatch(r"[4-9]\d|1[0-2]\d", code) else ""


def _tells() -> pl.Expr:
    """Whether the name holds the whole text, however short, or the two share much."""
    name, text = (
        c.str.to_lowercase().str.replace_many(UNSHIFTED).str.replace_all(r"\s", "")
        for c in (SESSION, TEXT)
    )
    tells = name.str.contains(text, literal=True) & (text.str.len_chars() >= SHORTEST)
    tells |= _spells(name, text)
    for others in r"\P{L}", r"\D":  # letters and digits apart, as other layouts shift otherwise
        a, b = (c.str.to_lowercase().str.replace_all(others, "") for c in (SESSION, TEXT))
        tells |= _spells(a, b) | _spells(b, a)
    return tells


def _spells(part: pl.Expr, whole: pl.Expr) -> pl.Expr:
    """A session called `test` is not renamed because "the latest" was typed in a sentence."""
    least = (whole.str.len_chars() / 2).clip(TELLING, 2 * TELLING)
    return whole.str.contains(part, literal=True) & (part.str.len_chars() >= least)


def _is_made_of(name: str, keys: set[str]) -> bool:
    """Whether a stretch of it has many of these keys and no others. Columns may be in any order."""
    least = max(min(len(keys), TELLING), len(keys) / 2, SHORTEST)
    for spelling in name.lower(), name.lower().translate(str.maketrans(UNSHIFTED)):
        marked = "".join(c if c in keys else " " for c in spelling if c.isalnum())
        if any(len(set(stretch)) >= least for stretch in marked.split()):
            return True
    return False
