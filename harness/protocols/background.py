"""Makes another corpus the background of one, unless they have a person in common."""

from dataclasses import replace

import numpy as np
import polars as pl

from samehand.core.corpus import Corpus
from samehand.core.naming import some_people
from samehand.errors import InputError
from samehand.plugins import modalities
from samehand.protocols import splits
from samehand.protocols.copies import held_by_both


def with_background(corpus: Corpus, others: Corpus, label: str, names_identify: bool) -> Corpus:
    """The same corpus, with as much of `others` as is like it. The background's notes say how much.

    `names_identify` is false if one name in both is known to mean two people.
    """
    tables, unlike = comparable(corpus, others)
    if not tables:
        raise InputError(f"the background {label} has nothing to learn from: {'; '.join(unlike)}.")
    others = replace(others, tables=tables)
    if len(copiers := held_by_both(corpus, others)):
        raise InputError(
            f"the background {label} holds copies of its samples, under "
            f"{splits.naming(others, copiers)}. The same person must not be on both sides."
        )
    named = pl.concat([corpus.people, corpus.trials["claim"].unique()]).str.to_lowercase()
    both = others.people.filter(others.people.str.to_lowercase().is_in(named.implode()))
    if names_identify:
        refuse_namesakes(both, label, corpus.synthetic and others.synthetic)
    recorded = np.concatenate([table["sample"].to_numpy() for table in tables.values()])
    own = splits.originals(others, others.by_person.values)
    others = others.take(np.sort(own[np.bincount(recorded, minlength=len(others.users))[own] > 0]))
    if not others.samples.height:
        raise InputError(f"the background {label} has no samples of named people.")
    notes = [
        f"Background: {others.samples.height:,} samples of {len(others.people):,} "
        f"{'synthetic' if others.synthetic else 'other'} people from {label}, for the systems "
        "that learn from one.",
        *(f"Not learnt from the background, as {reason}." for reason in unlike),
    ]
    return corpus.annotated(background=replace(others, notes=tuple(notes)))


def refuse_namesakes(names: pl.Series, label: str, generated: bool = False) -> None:
    """`names` are in both the data and the background."""
    if not len(names):
        return
    advice = "If they only share names with different people, add --different-people"
    if generated:
        advice += "\nA generator gives other people with another seed, as in synthetic:seed=1"
    raise InputError(
        f"the background {label} has {some_people(names)} of the data's. The same person must "
        f"not be on both sides.\n{advice}"
    )


def comparable(corpus: Corpus, others: Corpus) -> tuple[dict[str, pl.DataFrame], list[str]]:
    """Their tables in the form of the corpus's own, and why any of those has no counterpart."""
    tables, unlike = {}, []
    for name, modality in modalities.of(corpus).items():
        own, table = corpus.tables[name], others.recordings.tables.get(name)
        if "sample" not in own:
            continue
        if table is None:
            unlike.append(f"it has no {name} table")
        elif modality.wide and (lacking := [c for c in own.columns if c not in table]):
            unlike.append(f"it lacks {len(lacking):,} of the data's {name}, such as {lacking[0]}")
        elif (text := modality.text(own)) != (theirs := modality.text(table)):
            typed = "another text than the data's" if text else "one text and the data is free text"
            unlike.append(f"it is {typed if theirs else 'free text and the data is one text'}")
        else:
            whole = pl.concat([own.clear(), table], how="diagonal_relaxed")
            tables[name] = whole.select(own.columns).cast(own.schema, strict=False)
    return tables, unlike
