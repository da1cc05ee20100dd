"""Has attacks forge probes against a fold's profiles, and judges them as any other trial."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import polars as pl

from samehand.core.arrays import Ints, Rows, evenly, stable_hash
from samehand.core.corpus import NOBODY, Corpus
from samehand.core.outcome import Outcome
from samehand.core.trials import EVERYONE, Fold, Trials
from samehand.crashes import at_work
from samehand.errors import NotApplicable
from samehand.evaluation.attacks import BrokenAttack, NamedAttack
from samehand.evaluation.scoring import Scoring
from samehand.plugins import seeds
from samehand.plugins.faults import FAULTS, explain
from samehand.plugins.knowledge import Knowledge, Tables, excerpt
from samehand.plugins.workspace import Workspace

# All set by hand, to bound the cost. Intervals depend on the victims far more than on their probes.
PROBES_PER_FOLD, FEWEST_PROBES, MOST_PROBES = 2000, 2, 10  # the last two are for each victim
MOST_OTHERS = 120  # samples
ENOUGH_STRANGERS = 4  # people
ROUNDING_MS = 1
NO_THRESHOLD = "IAPAR is left empty where a row has no threshold."
UPDATING = "Attacks meet the profiles as they were first enrolled."


@dataclass(frozen=True, eq=False)
class Forgeries:
    recordings: Workspace
    trials: Trials
    notes: list[str]
    copied: set[str]  # the tables that the attack could not forge


@dataclass(frozen=True, eq=False)
class Forger:
    """The attacks on one fold. Nothing here depends on the system, so all meet the same probes."""

    attacks: Sequence[NamedAttack]
    fold: Fold
    others: Ints  # the samples from which a forger may learn about people in general
    seed: int

    def added(self, outcome: Outcome, scoring: Scoring, read: set[str]) -> Outcome:
        """The fold's outcome, with what became of the forgeries. `read` is the system's tables."""
        if not len(scoring.thresholds):
            return replace(outcome, forged_notes=np.array([NO_THRESHOLD]))
        corpus, workspace = scoring.corpus, scoring.workspace
        notes, names, tried = [UPDATING] if self.fold.then else [], [], []
        for attack in self.attacks:
            forged = workspace.fits.get(
                (self, attack), partial(self._all, attack, corpus, workspace)
            )
            notes += forged.notes
            if not len(forged.trials):
                continue
            if copied := " and ".join(sorted(forged.copied & read)):
                if read & {*forged.recordings.tables} <= forged.copied:
                    notes.append(
                        f"The attack {attack.name} does not apply to a system that reads only "
                        f"{copied}: it forges none."
                    )
                    continue
                notes.append(f"The attack {attack.name} forges no {copied}, but copies them.")
            # Forgeries are nobody's. The rows after them keep everyone's place among the people.
            unnamed = corpus.people.clear(forged.recordings.size)
            labels = pl.DataFrame({"user": pl.concat([unnamed, corpus.people]), "session": ""})
            judge = replace(
                scoring,
                corpus=Corpus(labels, {}, levels=corpus.levels),
                workspace=forged.recordings,
            )
            tried.append(judge.outcome(Fold("", self.fold.enrol, forged.trials, ranks=False), 1))
            names += [attack.name] * tried[-1].trials
        whole = Outcome.join(tried or [Outcome(outcome.counts)])
        return replace(
            outcome,
            forged_by=np.array(names, str),
            forged_claim=whole.claim,
            forged_enrolment=np.bincount(self.fold.enrolled_people(corpus.users))[whole.claim],
            forged_accepted=whole.accepted,
            forged_notes=np.array(notes, str),
        )

    def knowledge(self, corpus: Corpus, workspace: Workspace) -> Iterator[tuple[int, Knowledge]]:
        """Each victim, and what may be known of them."""
        fold, makers = self.fold, corpus.users[self.others]
        people = fold.enrolled_people(corpus.users)
        victims = np.unique(people if (fold.test.claims == EVERYONE).any() else fold.test.claims)
        probes = np.clip(PROBES_PER_FOLD // max(len(victims), 1), FEWEST_PROBES, MOST_PROBES)
        samples = int(probes) * self._pooled(workspace)
        everyone = excerpt(workspace, self.others)
        for victim in victims.tolist():
            rest = np.flatnonzero(makers != victim)
            others = excerpt(everyone, rest) if len(rest) < len(makers) else everyone
            own = excerpt(workspace, fold.enrol[people == victim])
            yield victim, Knowledge(own, others, makers[rest], samples)

    def _pooled(self, workspace: Workspace) -> int:
        """How many samples like the enrolment's hold as much as a usual probe."""
        probes, ratios = self.fold.test.probes, []
        for name, table in workspace.tables.items():
            if "sample" in table:
                amounts = workspace.modality(name).amounts(table, workspace.size)
                enrolled = amounts[self.fold.enrol]
                tested = np.bincount(probes.group, amounts[probes.values])
                if enrolled.any() and tested.any():
                    ratios.append(np.median(tested[tested > 0]) / np.median(enrolled[enrolled > 0]))
        return max(round(float(np.median(ratios or 1))), 1)

    def _all(self, attack: NamedAttack, corpus: Corpus, workspace: Workspace) -> Forgeries:
        parts: dict[str, list[pl.DataFrame]] = {}
        owners: list[int] = []
        refusals: list[str] = []
        copied: set[str] = set()
        for victim, known in self.knowledge(corpus, workspace):
            seed = stable_hash(f"{self.seed} {self.fold.name} {corpus.people[victim]}")
            try:
                with at_work(attack.spec):
                    tables = attack.plugin.forge(known, seeds.generator(seed, attack.plugin))
                    copied.update(attack.plugin.copied(known.victim))
            except NotApplicable as error:
                refusals.append(str(error))
                continue
            except FAULTS as error:
                cause = explain(error).rstrip(".")
                raise BrokenAttack(f"The attack {attack.name} failed: {cause}") from error
            if fault := flaw(tables, known):
                raise BrokenAttack(f"The attack {attack.name} {fault}")
            for name, like in known.victim.tables.items():
                table = tables[name].select(like.columns).cast(like.schema)
                table = table.sort(
                    "sample", *workspace.modality(name).times[:1], maintain_order=True
                )
                parts.setdefault(name, []).append(
                    table.with_columns(pl.col("sample") + len(owners))
                )
            owners += [victim] * known.samples
        shared = {name: table for name, table in workspace.tables.items() if "sample" not in table}
        tables = shared | {name: pl.concat(own, rechunk=True) for name, own in parts.items()}
        pooled = self._pooled(workspace)
        probes = Rows(np.arange(len(owners)), np.arange(0, len(owners) + 1, pooled))
        where = "leaves out some victims" if owners else "does not apply"
        return Forgeries(
            Workspace(tables, len(owners), workspace.given),
            Trials.of(probes, np.array(owners[::pooled], int)),
            [f"The attack {attack.name} {where}: it {why}." for why in dict.fromkeys(refusals)],
            copied,
        )


def forgers(
    attacks: Sequence[NamedAttack], corpus: Corpus, folds: Sequence[Fold], seed: int
) -> dict[Fold, Forger]:
    """One for each fold that has error rates. It learns of others from what any fold enrols.

    People whom the fold's models never met are preferred: a model that was trained against a
    forger's sources would look better than it is.
    """

    def learnt(fold: Fold) -> Ints:
        return fold.enrol if fold.background is None else np.append(fold.enrol, fold.background)

    known = np.unique(np.concatenate([learnt(fold) for fold in folds]))
    found = {}
    for fold in (fold for fold in folds if fold.rates):
        others = np.setdiff1d(known, fold.test.probes.values)
        others = others[corpus.users[others] != NOBODY]
        unmet = others[~np.isin(corpus.users[others], corpus.users[learnt(fold)])]
        others = unmet if len(np.unique(corpus.users[unmet])) >= ENOUGH_STRANGERS else others
        found[fold] = Forger(attacks, fold, others[evenly(len(others), MOST_OTHERS)], seed)
    return found


def flaw(tables: Tables, known: Knowledge) -> str:
    """Why forgeries would be rejected whatever their quality, which would flatter a system."""
    if not hasattr(tables, "keys") or isinstance(tables, pl.DataFrame):
        return "must give a dict of tables, by their names"
    for name, like in known.victim.tables.items():
        if not isinstance(tables.get(name), pl.DataFrame):
            return f"gives no {name} table; start from known.copies(rng)"
        if lacking := [column for column in like.columns if column not in tables[name]]:
            return f"gives a {name} table without {lacking[0]}"
        if fault := _unsound(tables[name], name, known):
            return f"gives a {name} table {fault}"
    numbers = np.concatenate([[], *(tables[name]["sample"] for name in known.victim.tables)])
    if not np.array_equal(np.unique(numbers), np.arange(known.samples)):
        return f"must give {known.samples} samples, numbered from 0"
    return ""


def _unsound(table: pl.DataFrame, name: str, known: Knowledge) -> str:
    like, modality = known.victim.tables[name], known.victim.modality(name)
    if table.is_empty():
        return "with no rows"
    real = [like, known.others.tables.get(name, like)]
    for column, dtype in like.schema.items():
        try:
            values = table[column].cast(dtype)
        except pl.exceptions.PolarsError:
            return f"whose {column} cannot be read as {dtype}"
        # A feature or a channel may have gaps, if real recordings do.
        if _gaps(values) and not any(_gaps(each[column]) for each in real):
            return f"whose {column} has missing or infinite values"
    if modality.wide and all(_gaps(c) == len(c) for c in table[like.columns].drop("sample")):
        return "with no values"
    for later in modality.times[1:]:
        made, own = (t[later].cast(float) - t[modality.times[0]].cast(float) for t in (table, like))
        if (made < -ROUNDING_MS).any() and not (own < 0).any():
            return f"with a {later} before its {modality.times[0]}"
    return ""


def _gaps(values: pl.Series) -> int:
    return values.null_count() + (
        int((~values.is_finite()).sum()) if values.dtype.is_float() else 0
    )
