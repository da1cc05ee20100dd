"""Packs the trials of a large outcome into zstd-compressed Arrow tables.

Who was tried against whom compresses to almost nothing, but the last bits of a score are noise. So
those are dropped wherever no figure can depend on them.
"""

import io
from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from samehand.core.arrays import Bools, Floats, Ints
from samehand.core.outcome import PER_TRIAL, UNDECIDED, Outcome
from samehand.metrics.curves import comparable, curve_of
from samehand.metrics.histogram import landmarks
from samehand.metrics.menagerie import at_eer_point

FEWEST = 50_000  # trials; fewer are stored as they are
DROPPED = 3  # of a score's 8 bytes, which leaves 8 significant digits
BLOCK = 1 << 16  # scores at a time, which stay in the processor's cache
Arrays = Mapping[str, NDArray[Any]]


def packed(outcome: Outcome, with_scores: bool) -> dict[str, bytes]:
    """The arrays that have an entry for each trial."""
    trials = {name: getattr(outcome, name) for name in PER_TRIAL if name != "score"}
    tables = {"trials": trials, "tags": outcome.tags}
    if with_scores:
        scores = np.ascontiguousarray(outcome.score, "<f8")
        trials["is_short"] = short = _may_be_short(outcome, scores)
        tables |= {"short": _planes(scores, short), "whole": {"score": scores[~short]}}
    return {name: _written(columns) for name, columns in tables.items() if columns}


def unpacked(contents: Mapping[str, bytes]) -> dict[str, Any]:
    """As fields of an Outcome."""
    tables = {name: _columns(content) for name, content in contents.items()}
    trials = tables["trials"]
    if (is_short := trials.pop("is_short", None)) is not None:
        short = np.zeros((np.count_nonzero(is_short), 8), np.uint8)
        for place, plane in tables["short"].items():
            short[:, int(place)] = plane
        trials["score"] = scores = np.empty(len(is_short))
        scores[is_short], scores[~is_short] = short.view("<f8").ravel(), tables["whole"]["score"]
    return {**trials, "tags": tables.get("tags", {})}


def _written(columns: Arrays) -> bytes:
    pl.DataFrame(columns).write_ipc(content := io.BytesIO(), compression="zstd")
    return content.getvalue()


def _columns(content: bytes) -> dict[str, NDArray[Any]]:
    return {column.name: column.to_numpy() for column in pl.read_ipc(content)}


def _planes(scores: Floats, short: Bools) -> dict[str, NDArray[Any]]:
    """A column for each byte of the short scores, since the leading ones vary little."""
    planes, filled = np.empty((8 - DROPPED, np.count_nonzero(short)), np.uint8), 0
    for start in range(0, len(scores), BLOCK):
        block = scores[start : start + BLOCK][short[start : start + BLOCK]]
        planes[:, filled : filled + len(block)] = block.view(np.uint8).reshape(-1, 8).T[DROPPED:]
        filled += len(block)
    return {str(place): plane for place, plane in enumerate(planes, DROPPED)}


def _may_be_short(outcome: Outcome, scores: Floats) -> Bools:
    """Scores that end in zeros, and those of rejected impostors whose leading bytes are theirs
    alone. So the order and ties of all scores stay, as do the scores behind `--errors`."""
    short = np.zeros(len(scores), bool)
    if not (curve := curve_of(outcome)):
        return short
    marks = comparable(np.concatenate([scores[~outcome.impostor], outcome.thresholds, [0]]))
    # A hash table without keys: a false match only keeps a score whole.
    taken = np.zeros(1 << len(scores).bit_length(), bool)
    taken[_leading(np.append(marks, landmarks(curve))) & (len(taken) - 1)] = True
    for start in range(0, len(curve.impostor), BLOCK):
        rising = _leading(curve.impostor[start : start + BLOCK + 1])
        taken[rising[1:][rising[1:] == rising[:-1]] & (len(taken) - 1)] = True
    for start in range(0, len(scores), BLOCK):
        block = scores[start : start + BLOCK]
        short[start : start + BLOCK] = ~taken.take(_leading(block) & (len(taken) - 1))
    decided = outcome if (outcome.level != UNDECIDED).any() else at_eer_point(outcome)
    short &= ~decided.accepted & np.isfinite(scores)
    short |= scores.view("<u4")[::2] << (32 - 8 * DROPPED) == 0
    return short


def _leading(scores: Floats) -> Ints:
    return scores.view(np.int64) >> 8 * DROPPED
