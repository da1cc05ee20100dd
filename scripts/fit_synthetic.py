"""Fits the stand-ins to summary statistics of real corpora, and prints synthetic/fitted.py's table.

SAMEHAND_DATA=DIR python scripts/fit_synthetic.py
"""

import os
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import polars as pl
from polars import col
from scipy.optimize import minimize
from scipy.stats import iqr

from samehand.datasets.synthetic import mouse, presets
from samehand.datasets.synthetic.generator import generate
from samehand.datasets.synthetic.traits import Trait
from samehand.plugins import registry
from samehand.plugins.interfaces import Dataset

REAL = {
    "cmu": "cmu",
    "aalto": "aalto:people=400",
    "sapimouse": "sapimouse",
    "kmt": "kmt",
    "balabit": "balabit",
}
EFFECTS = {
    "context": ["context"],
    "person": ["user"],
    "habit": ["user", "context"],
    "session": ["user", "session"],
    "drift": ["user", "session", "context"],
    "sample": ["sample"],
}
SPREADS = [*EFFECTS, "steady", "uneven", "change"]
BOUNDS = {
    "median": (0.002, 9999),
    "steady": (0, 0.7),
    "uneven": (0, 0.5),
    "skew": (-0.8, 0.8),
    "tail": (-0.15, 0.5),
    "lean": (-0.6, 0.6),
    "learning": (-0.5, 0.5),
    **dict.fromkeys(["first", "second"], (-0.99, 0.99)),
}
VALUE = col("value")


def quantity(rows, value, context=0):
    return rows.select("sample", value=value.cast(float).log(), context=context).filter(
        VALUE.is_finite()
    )


def odds(rows, happens):
    counts = rows.group_by("sample").agg(yes=happens.sum(), no=(~happens).sum())
    return quantity(counts, (col("yes") + 0.5) / (col("no") + 0.5))


def key_quantities(keys, traits):
    digit = col("key").str.contains(r"^\d$") & ("key.digit" in traits)
    keys = keys.with_columns(
        latency=col("press").diff().over("sample").clip(10),
        digram=col("key").shift() + " " + col("key"),
        place=digit.cum_sum().over("sample"),
    )
    return {
        "key.latency": quantity(keys.filter(~digit), col("latency"), "digram"),
        "key.digit": quantity(keys.filter(digit), col("latency"), "place"),
        "key.hold": quantity(keys, (col("release") - col("press")).clip(10), "key"),
        "key.typo": odds(keys, col("key") == "backspace"),
    }


def mouse_quantities(pointer):
    event, gap, last = col("event"), col("gap"), col("last")
    events = pointer.filter(event.is_in(["move", "down", "up"])).with_columns(
        col("x", "y").cast(float),
        gap=col("time").diff().over("sample"),
        last=event.shift().over("sample"),
    )
    begins = ((last != "move") | (gap > mouse.REST_MS)).fill_null(True)
    moves = events.with_columns(begins=begins, clicks=event.shift(-1) == "down").filter(
        event="move"
    )
    dx, dy = (col(axis).diff() for axis in "xy")
    across, down = (col(axis) - col(axis).first() for axis in "xy")
    moves = moves.with_columns(
        stroke=col("begins").cum_sum(),
        step=(dx**2 + dy**2).sqrt(),
        jolt=(dx.diff().diff() ** 2 + dy.diff().diff() ** 2).sqrt(),
        tick=gap.median().over("sample"),
    )
    moves = moves.with_columns(
        across=across.over("stroke"),
        down=down.over("stroke"),
        way=pl.when("begins").then(0).otherwise("step").cum_sum().over("stroke"),
    ).with_columns(
        aside=(
            col("across") * col("down").last().over("stroke")
            - col("down") * col("across").last().over("stroke")
        ).abs(),
        early=col("way") < col("way").last().over("stroke") / 2,
    )
    strokes = (
        moves.group_by("stroke")
        .agg(
            col("sample", "tick").first(),
            col("across", "down", "way", "clicks").last(),
            col("aside").max(),
            col("early").sum(),
            jolt=col("jolt").slice(3).sum(),
            points=pl.len(),
        )
        .with_columns(reach=(col("across") ** 2 + col("down") ** 2).sqrt())
    )
    reach = col("reach")
    long = strokes.filter(col("points") >= 6, reach >= 20)
    heading = (
        pl.arctan2("down", "across") / (2 * np.pi) * mouse.DIRECTIONS
    ).round() % mouse.DIRECTIONS
    pace = (col("points") - 1) * col("tick") / (reach / 100) ** mouse.PACE_POWER
    downs = events.filter(event="down")
    return {
        "mouse.pace": quantity(strokes.filter(reach >= 20), pace, heading),
        "mouse.slope": quantity(long, (col("down").abs() + 1) / (col("across").abs() + 1)),
        "mouse.reach": quantity(strokes, reach),
        "mouse.rise": quantity(long, (col("early") - 0.5) / (col("points") - col("early") - 0.5)),
        "mouse.bow": quantity(long, col("aside") / reach**2 + 0.01),
        "mouse.tremor": quantity(long, col("jolt") / col("way") / 5),
        "mouse.rest": quantity(
            moves.filter(last == "move", gap > mouse.REST_MS), gap - mouse.REST_MS
        ),
        "mouse.before": quantity(downs.filter(last="move"), gap + mouse.LEAD_MS),
        "mouse.hold": quantity(events.filter(event="up", last="down"), gap.clip(10)),
        "mouse.after": quantity(events.filter(event="move", last="up"), gap + mouse.LEAD_MS),
        "mouse.click": odds(strokes, col("clicks")),
        "mouse.double": odds(downs, last == "up"),
        "mouse.right": odds(downs, col("button") == "right"),
        "mouse.stall": odds(moves.filter(~col("begins")), gap > 1.4 * col("tick")),
    }


def decompose(rows):
    """Takes out the mean of each effect in turn, and describes the effects and what is left."""
    found = {"median": np.exp(rows["value"].median())}
    practice = col("practice").log1p() - col("practice").log1p().mean().over("user")
    found["learning"] = -rows.select((practice * VALUE).sum() / (practice**2).sum()).item()
    rows = rows.with_columns(VALUE - VALUE.mean() + found["learning"] * practice, age=practice)
    for name, groups in EFFECTS.items():
        rows = rows.with_columns(VALUE.mean().over(groups).alias(f"{name} effect"))
        rows = rows.with_columns(VALUE - col(f"{name} effect"))
        found[name] = rows[f"{name} effect"].std()
        if name == "habit":
            slopes = rows.group_by("user").agg(
                slope=(col("age") * VALUE).sum() / (col("age") ** 2).sum()
            )
            found["change"] = iqr(slopes["slope"], scale="normal", nan_policy="omit")
    low, lower, middle, upper, high = np.percentile(rows["value"], [2, 25, 50, 75, 98])
    if upper > lower + 1e-9:
        found["noise"] = (upper - lower) / 1.349
        found["skew"] = np.log((high - middle) / (middle - low)) / 2.054
        found["tail"] = np.log((high - low) / (upper - lower) / 3.045) / 1.88
        scales = [(VALUE.abs().mean().over(g) + 0.02).log() for g in ("user", ["user", "context"])]
        found["steady"], found["uneven"] = rows.select(
            a=scales[0].std(), b=(scales[1] - scales[0]).std()
        ).row(0)
    people = rows.group_by("user").agg(col("person effect").first())
    low, middle, high = np.percentile(people["person effect"], [10, 50, 90])
    found["lean"] = np.log((high - middle) / (middle - low)) / 1.282 if len(people) > 30 else 0
    return found, people


def measure(corpus, traits):
    """The statistics of each trait, from the samples whose makers are named."""
    named = corpus.samples["user", "session"].with_row_index("sample").drop_nulls("user")
    named = named.with_columns(
        col("user", "session").rank("dense"),  # numbers are quicker to group by than names
        practice=pl.int_range(pl.len()).over("user"),
    )
    tables, quantities = corpus.recordings.tables, {}
    if "keys" in tables:
        quantities |= key_quantities(
            tables["keys"].join(named, "sample", "semi", maintain_order="left"), traits
        )
    if "pointer" in tables:
        quantities |= mouse_quantities(
            tables["pointer"].join(named, "sample", "semi", maintain_order="left")
        )
    statistics, people = {}, named.select("user").unique()
    for name, rows in quantities.items():
        if name in traits:
            statistics[name], effects = decompose(rows.join(named, "sample"))
            people = people.join(effects.rename({"person effect": name}), "user", "left")
    strengths, axes = np.linalg.eigh(np.corrcoef(people.drop("user").fill_null(0).to_numpy().T))
    axes *= np.sign(axes[np.abs(axes).argmax(axis=0), range(len(axes))]) * np.sqrt(
        strengths.clip(0)
    )
    for found, (second, first) in zip(statistics.values(), axes[:, -2:], strict=True):
        found |= {"first": first, "second": second}
    return statistics


def measure_commands(corpus):
    """The variety of commands and of pairs of them, and how much two blocks have in common."""
    own = corpus.by_person.values
    pages = corpus.tables["visits"]["page"].rank("dense").to_numpy().reshape(-1, 100)[own]
    counts = np.zeros((len(own), pages.max() + 1))
    np.add.at(counts, (np.arange(len(own))[:, None], pages), 1)
    pairs = np.sort(pages[:, 1:] * counts.shape[1] + pages[:, :-1])
    counts = counts.reshape(len(corpus.people), 50, -1)
    found = {
        "commands in a block": (counts > 0).sum(axis=2).mean(),
        "commands of a person": counts.any(axis=1).sum(axis=1).mean(),
        "pairs in a block": 1 + (np.diff(pairs) > 0).sum(axis=1).mean(),
    }
    # Numbered by block, so that one look-up finds the pairs shared with the block so far back.
    numbered = pairs + np.arange(len(pairs))[:, None] * 10**6
    for whom, blocks in {"oneself": 10, "others": 50}.items():
        other = np.roll(counts, blocks, axis=1) if whom == "oneself" else np.roll(counts, 1, axis=0)
        shared = np.minimum(counts, other).sum(axis=2)
        found[f"commands shared with {whom}"] = shared.mean()
        found[f"their spread with {whom}"] = shared.std()
        found[f"pairs shared with {whom}"] = np.isin(numbered, numbered + blocks * 10**6).mean()
    return found


def load(spec, root=None):
    return registry.create(Dataset, spec).load(root, 0)


def design_of(name):
    return replace(presets.LIKE[name], users=min(presets.LIKE[name].users, 400))


def nudged(trait, real, ours, step):
    """Moves each parameter by a share of the gap in the statistic of the same name."""
    new = asdict(trait)
    for name in real.keys() & ours.keys():
        if name == "median":
            new[name] *= (real[name] / ours[name]) ** step
        elif name in ("first", "second"):
            new[name] = real[name]
        elif name in SPREADS:
            new[name] = max(new[name] ** 2 + step * (real[name] ** 2 - ours[name] ** 2), 0) ** 0.5
        else:
            new[name] += step * (real[name] - ours[name])
        new[name] = float(np.clip(new[name], *BOUNDS.get(name, (0, 2))))
    return Trait(**new)


def refit(design, real, rounds=20):
    """The design, with traits that give the statistics `real`."""
    for seed in range(100, 100 + rounds):
        ours = measure(generate(design, seed), design.traits)
        step = min(0.7, 7 / (seed - 99))
        design = replace(
            design, traits={n: nudged(t, real[n], ours[n], step) for n, t in design.traits.items()}
        )
    return design


def print_traits(name, design):
    for trait_name, trait in design.traits.items():
        median, *figures = asdict(trait).values()
        print(
            f"{name:10}{trait_name:13}{float(f'{median:.3g}'):7g}"
            + "".join(f"{round(100 * f):4}" for f in figures)
        )


def refit_commands(real):
    design, names = presets.LIKE["sea"], ["taste", "mood", "zipf", "routine", "own", "chores"]
    visits = design.recorders["visits"]

    def gap(values):
        recorders = {"visits": replace(visits, **dict(zip(names, values, strict=True)))}
        ours = measure_commands(generate(replace(design, recorders=recorders), 100))
        return sum(np.log(ours[name] / real[name]) ** 2 for name in real)

    start = [getattr(visits, name) for name in names]
    simplex = np.vstack([start, start * (1 - 0.3 * np.eye(len(start)))])
    options = {"maxfev": 120, "initial_simplex": simplex}
    fit = minimize(
        gap, start, method="Nelder-Mead", bounds=[(0, 9)] * 3 + [(0, 0.95)] * 3, options=options
    )
    print("sea", dict(zip(names, fit.x.round(2).tolist(), strict=True)))


if __name__ == "__main__":
    folder = Path(os.environ["SAMEHAND_DATA"])
    for corpus, spec in REAL.items():
        design = design_of(corpus)
        print_traits(corpus, refit(design, measure(load(spec, folder), design.traits)))
    refit_commands(measure_commands(load("sea", folder)))
