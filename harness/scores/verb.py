"""`samehand.score`: the metrics of score files."""

import logging
import math
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import polars as pl

from samehand.errors import InputError, unknown
from samehand.evaluation.rows import LEADING, TRAILING, Result, to_frame
from samehand.metrics import curves, summary
from samehand.metrics.separation import unresolved
from samehand.plugins import specs
from samehand.scores import layouts
from samehand.scores.cells import ScoreFile
from samehand.scores.outcomes import fingerprint, outcome_of

File = str | os.PathLike[str]
Files = File | Sequence[File] | None
EXTRA = ("hter", "frr_at_far_0.01", "d_prime", "cllr", "min_cllr")
CONVENTIONS = ("eer_bob", "eer_fvc", "eer_convex_hull")
RANKED = ("rank5", "rank10")
OPEN_SET = ("fnir", "fpir", "fnir_at_fpir_0.1")
SHOWN = ("eer", "far", "frr", "hter", "auc", "frr_at_far_0.01", "d_prime", "cllr", "min_cllr")
SIGNIFICANCE = 0.05


def score(
    *files: File,
    genuine: Files = None,
    impostor: Files = None,
    pairs: Files = None,
    histogram: bool = False,
    distances: bool = False,
    failures: Literal["reject", "drop"] = "reject",
    dev: Files = None,
    dev_genuine: Files = None,
    dev_impostor: Files = None,
    threshold: float | None = None,
    far: float | None = None,
    metric: str | Sequence[str] | None = None,
    column: Sequence[str] | None = None,
    seed: int = 0,
) -> pl.DataFrame:
    """One row for each file, and for each pair of genuine and impostor files.

    FAR and FRR need a `threshold`, or dev files (one for each system) to choose it on.
    """
    systems, devs = _sources(files, genuine, impostor), _sources(dev, dev_genuine, dev_impostor)
    true_pairs, headers, asked = _opened(pairs), layouts.headers_with(column or ()), _listed(metric)
    _check(len(systems), len(devs), len(true_pairs), threshold, far, failures, seed)
    if histogram and not impostor:
        raise InputError("--histogram describes the --impostor files, and there are none.")
    for name in asked:
        summary.metric(name)
    sign = -1 if distances else 1

    def read(source: tuple[ScoreFile, ...], index: int) -> tuple[pl.DataFrame, str | None, int]:
        if len(source) == 2:
            trials = layouts.apart(source[0], source[1], headers, histogram)
        else:
            truth = true_pairs[index % len(true_pairs)] if true_pairs else None
            trials = layouts.labelled(source[0], headers, truth)
        kept = trials.filter(pl.col("score").is_not_nan())
        for side, present in [
            ("genuine", kept["genuine"].any()),
            ("impostor", not kept["genuine"].all()),
        ]:
            if not present:
                raise InputError(f"{_label(source)}: no {side} trial has a score.")
        signed = (kept if failures == "drop" else trials).with_columns(pl.col("score") * sign)
        return signed, fingerprint(trials), trials.height - kept.height

    results = []
    for index, source in enumerate(systems):
        trials, same_trials, failed = read(source, index)
        limit, notes = None if threshold is None else sign * threshold, []
        if devs:
            tried = read(devs[index], index)[0]
            good, bad = (tried.filter(genuine=side)["score"].to_numpy() for side in (True, False))
            limit = (
                curves.eer_threshold(good, bad) if far is None else curves.far_threshold(bad, far)
            )
            notes += [] if far is None else unresolved("FAR", far, len(bad), "dev impostor trials")
            notes += [
                f"{_label(source)}: threshold {sign * limit:.6g}, set on {_label(devs[index])}."
            ]
            if tried.equals(trials):
                notes += ["The dev and test scores are the same, which flatters FAR and FRR."]
        if failed:
            fate = "dropped" if failures == "drop" else "rejected; --failures drop leaves them out"
            notes += [f"{_label(source)}: {failed:,} trials have no score and are {fate}."]
        if len(systems) > 1 and not same_trials:
            notes += ["Files that name no people get no paired test."]
        row: dict[str, Any] = {"system": _label(source), "far_target": far, "seed": seed}
        row |= {"threshold": None if limit is None else sign * limit, "failures": failed}
        row |= {"fingerprint": same_trials or f"unnamed {index + 1}", "notes": notes}
        results.append(_measured(row, trials, limit, asked, distances))
    return _frame(results, asked)


def _measured(
    row: dict[str, Any],
    trials: pl.DataFrame,
    limit: float | None,
    asked: list[str],
    distances: bool,
) -> Result:
    outcome, rank_notes = outcome_of(trials, limit)
    names = [*EXTRA, *CONVENTIONS, *RANKED, *OPEN_SET]
    found = summary.summarise(outcome, [*names, *asked], row["seed"])
    notes = [*row["notes"], *rank_notes, *found.notes]
    if (found.values["auc"] or 0) < 0.5:
        advice = "leave out --distances" if distances else "if they are distances, add --distances"
        inverted = f"{row['system']}: impostors score better than genuine users; {advice}."
        logging.getLogger("samehand").warning(inverted)
        notes.append(inverted)
    row |= {"task": "scores", "protocol": "score-file", "synthetic": False, **found.values}
    row |= {"genuine": int(outcome.genuine.sum()), "impostor": int(outcome.impostor.sum())}
    row |= {"people": outcome.people if "claim" in trials.columns else None}
    row |= {"trials": outcome.trials, "resampled": found.resampled, "notes": "\n".join(notes)}
    row |= {"status": "ok", "significance": SIGNIFICANCE, "details": "pool"}
    return Result(dict.fromkeys(LEADING | TRAILING) | row, found.replicates)


def _frame(results: list[Result], asked: list[str]) -> pl.DataFrame:
    usual = [*SHOWN, "rank1", *RANKED, *OPEN_SET]
    shown = asked or [m for m in usual if any(r.row.get(m) is not None for r in results)]
    for result in results:
        result.row["metrics"] = " ".join(shown)
    return to_frame(results).cast(dict.fromkeys(("genuine", "impostor", "failures"), pl.Int64))


def _check(
    systems: int,
    devs: int,
    pairs: int,
    threshold: float | None,
    far: float | None,
    failures: str,
    seed: int,
) -> None:
    if failures not in ("reject", "drop"):
        raise unknown("way to treat failures", failures, ("reject", "drop"))
    faults = {
        "Give score files, or --genuine and --impostor files.": not systems,
        f"Give one dev file for each of the {systems} systems.": devs not in (0, systems),
        "Give one --pairs file, or one for each system.": pairs not in (0, 1, systems),
        "Give either --threshold or dev files.": devs and threshold is not None,
        "--threshold must be a number.": threshold is not None and math.isnan(threshold),
        "--far sets the threshold on dev files; without them use --metric frr_at_far_0.01.": (
            far is not None and not devs
        ),
        "--far is a fraction from 0 to 1, such as 0.01.": far is not None and not 0 <= far <= 1,
        "--seed cannot be negative.": seed < 0,
    }
    for message in (message for message, found in faults.items() if found):
        raise InputError(message)


def _listed(given: Files) -> list[str]:
    items = [given] if isinstance(given, str | os.PathLike) else given or []
    return [os.fspath(item) for item in items]


def _opened(files: Files) -> list[ScoreFile]:
    opened = []
    for name in _listed(files):
        path, *options = re.split(r":(?=\w+=[\w-]+(?::|$))", name)
        spec = specs.Spec("score file", {"path": path} | dict(o.split("=") for o in options))
        plain = Path(name).exists() or not options
        opened.append(ScoreFile(name) if plain else ScoreFile(**specs.arguments(ScoreFile, spec)))
    return opened


def _sources(files: Files, genuine: Files, impostor: Files) -> list[tuple[ScoreFile, ...]]:
    good, bad = _opened(genuine), _opened(impostor)
    if len(good) != len(bad):
        raise InputError("Give one impostor file for each genuine file.")
    return [*zip(_opened(files)), *zip(good, bad, strict=True)]


def _label(source: tuple[ScoreFile, ...]) -> str:
    return " + ".join(file.path for file in source)
