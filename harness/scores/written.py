"""Files that `--scores` wrote, which hold each task, seed and system of a run."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import polars as pl

from samehand.core.outcome import UNDECIDED
from samehand.errors import InputError
from samehand.evaluation import score_notes
from samehand.evaluation.names import seeds_of
from samehand.evaluation.score_files import SCHEMA
from samehand.io.inert import restored
from samehand.io.tables import reading
from samehand.io.values import natural
from samehand.scores.cells import ScoreFile
from samehand.scores.columns import carried
from samehand.scores.reader import Reader, Scores
from samehand.scores.sources import Source

_PEOPLE = ("user", "claim")
_LEVELS = {"1": 1, "0": 0, None: UNDECIDED}


def systems_in(
    reader: Reader, source: Source, key: ScoreFile | None, alone: bool
) -> Iterator[Scores]:
    """Any other file holds one. Unless it is given `alone`, labels name the file too."""
    if source[1:]:
        yield reader.read(source, key)
        return
    with reading(source[0].path):
        held = [reader.cells(source[0])]  # popped, so that the text is freed before measuring
    if not set(SCHEMA) <= set(held[0].columns):
        yield reader.read(source, key, cells=held.pop())
        return
    reader = replace(reader, columns=reader.columns.also("accepted"))
    biases = score_notes.read(Path(source[0].path)) if type(source[0]) is ScoreFile else {}
    for task, seed, system, cells in _parts(held.pop()):
        scores = reader.read(source, key, cells=cells)
        scores.notes.extend(biases.get((task, system), ()))
        task += seed
        fingerprint = f"{scores.fingerprint} {task}"
        trials, system = _in_order(scores.trials), system if alone else f"{scores.label}: {system}"
        with reading(source[0].path):
            trials = trials.with_columns(level=_levels(trials[carried("accepted")]))
        yield replace(scores, task=task, label=system, trials=trials, fingerprint=fingerprint)


def _levels(accepted: pl.Series) -> pl.Series:
    """Each fold had a threshold of its own, so only these tell FAR and FRR."""
    if strange := set(accepted.unique()) - set(_LEVELS):
        raise InputError(f"`accepted` is 1, 0 or empty, not {min(strange)[:40]!r}.")
    return accepted.replace_strict(_LEVELS, return_dtype=pl.Int8)


def _parts(cells: pl.DataFrame) -> Iterator[tuple[str, str, str, pl.DataFrame]]:
    """The task, words for the seed if there are several, the system and its trials."""
    folds = cells["fold"].cast(pl.String).fill_null("")
    seeds = seeds_of(distinct := folds.unique())
    cells = cells.with_columns(seed=folds.replace_strict(distinct, seeds))
    if cells.schema["score"] == pl.String:  # Parquet needs no apostrophes
        cells = cells.with_columns(restored(pl.col("task", "system", *_PEOPLE)))
    parts = cells.partition_by("task", "system", "seed", as_dict=True, include_key=False)
    for names, part in parts.items():
        task, system, seed = map(str, names)
        # A probe is ranked only among the profiles of one fit.
        probe = pl.concat_str("fold", "probe", separator=" ").alias("probe")
        part = part.drop_nulls("genuine").with_columns(probe)
        yield task, f" seed {seed}" * (seeds.n_unique() > 1), system, part.drop("fold")


def _in_order(trials: pl.DataFrame) -> pl.DataFrame:
    """People sort as a corpus has them, so that intervals draw the same ones."""
    names = pl.concat(trials[name].unique() for name in _PEOPLE).drop_nulls().unique().to_frame()
    people = pl.Enum(names.sort(natural("user"), "user")["user"])
    return trials.cast(dict.fromkeys(_PEOPLE, people))
