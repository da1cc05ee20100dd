"""Thresholds for a chosen FAR, from the enrolment data alone."""

import math
from dataclasses import dataclass, field, replace
from itertools import combinations

import numpy as np

from samehand.core.arrays import Floats, Ints, Rng, Rows, evenly
from samehand.core.corpus import Corpus
from samehand.core.held_out import HELD_OUT_SHARE, STRANGER_GROUPS, stranger_groups
from samehand.core.outcome import Outcome
from samehand.core.trials import Fold, Trials
from samehand.errors import NotApplicable
from samehand.evaluation.jobs import one_thread
from samehand.evaluation.loop import evaluate
from samehand.metrics.thresholds import Tail, answered, by_size, pooled, unresolved
from samehand.plugins.interfaces import Algorithm, Model
from samehand.plugins.samples import Enrolment
from samehand.plugins.workspace import Workspace
from samehand.profiles import devices
from samehand.profiles.evidence import Deprived, least_evidence, listing
from samehand.protocols import splits

# Set by hand. The first two bound the cost.
ENOUGH_STRANGERS = 150  # no further group plays once so many have
ENOUGH_PROBES = 600  # of all the strangers together
GROWTH = 1.25  # of a profile or the gallery, past which thresholds must be set again


@dataclass(frozen=True)
class Thresholds:
    """By a profile's size, in samples. `Thresholds(**asdict(these))` survives JSON."""

    sizes: list[int]  # ascending; any other size goes by the nearest
    verify: list[float]
    identify: list[float]  # for the best of all profiles, also once the gallery has grown
    people: int  # in the gallery that they were set for
    margins: dict[str, float]  # added to both, by the `listing` of kinds that a recording lacks
    frr: float | None  # on the held-out enrolment samples, if there are any
    caveat: str

    def to_verify(self, sizes: Ints) -> Floats:
        return np.array([self.verify[at] for at in _apart(sizes, self.sizes).argmin(axis=1)])

    def to_identify(self, sizes: Ints) -> Floats:
        return np.array([self.identify[at] for at in _apart(sizes, self.sizes).argmin(axis=1)])

    def covers(self, sizes: Ints) -> bool:
        """Whether they hold for a gallery that has grown to profiles of these sizes."""
        return _represented(np.unique(sizes), self.sizes) and len(sizes) <= self.people * GROWTH


@dataclass(frozen=True)
class StandingIn(Algorithm):
    """Another algorithm, which is told the enrolment that its fits set thresholds for."""

    algorithm: Algorithm
    whole: Enrolment = field(repr=False)

    def fit(self, enrolment: Enrolment, rng: Rng) -> Model:
        return replace(enrolment, whole=self.whole).fit(self.algorithm)


def thresholds(
    corpus: Corpus, workspace: Workspace, algorithm: Algorithm, far: float, probe: int, seed: int
) -> Thresholds:
    def outcome(folds: list[Fold], system: Algorithm = algorithm) -> Outcome:
        with one_thread():
            parts = [evaluate(corpus, fold, system, seed, workspace=workspace) for fold in folds]
        return Outcome.join(parts) if parts else Outcome(np.zeros((0, 2, 2), int))

    sizes, people = corpus.by_person.sizes, len(corpus.people)
    if people < 2:
        raise NotApplicable("a threshold needs a second person to play the impostor")
    unseen = people > 2  # a model of one person alone says little about a model of two
    held_out = _held_out_folds(corpus, probe, attacking=not unseen)
    group = devices.groups(corpus)
    folds = _stranger_folds(corpus, probe, group) if unseen else held_out
    own = outcome(held_out)
    tried = outcome(folds, Deprived(algorithm, ())) if unseen else own
    if not answered(tried).any():
        if trials := int(tried.impostor.sum()):
            raise NotApplicable(
                f"its scores are NaN in all {trials:,} impostor trials, which means that it "
                "abstains. If it should not, check it with `samehand conform`."
            )
        raise NotApplicable(f"a threshold needs someone with more than {probe} usable sample(s)")
    # The highest scores come from pairs of look-alikes, each of which shows as two impostors.
    # So there is half as much evidence on the far tail as there seems to be.
    candidates = 2 * people * GROWTH

    def of_peers(trials: Outcome) -> Outcome:
        """The same trials, if all are between peers or none is."""
        alike = devices.between_peers(corpus, group, trials)
        return trials.select(alike) if not alike.all() and answered(trials)[alike].any() else trials

    def holding(impostors: Outcome, genuine: Outcome) -> Floats:
        def both(size: float) -> Floats:
            tail = Tail.of(impostors, genuine, sizes, size, unseen)
            found = np.array([tail.threshold(far), tail.threshold(far, candidates)])
            if unseen or size != 2:
                return found
            # All the trials were on profiles of one sample, whose impostors may score far lower.
            # Their genuine scores are too rough to lower the threshold, but can raise it.
            floor = Tail.of(impostors, genuine, sizes + 1, 3, unseen).floor(far)
            return np.asarray(np.fmax(found, floor))

        return by_size(pooled(impostors, sizes), both).T

    def set_on(impostors: Outcome, genuine: Outcome) -> Floats:
        """For peers, whom the others would dilute, and for all, as some profiles have no peer."""
        found, peers = holding(impostors, genuine), of_peers(impostors)
        return found if peers is impostors else np.fmax(found, holding(peers, genuine))

    verify, identify = set_on(tried, own)
    # The FAR must hold whichever kinds of data an impostor leaves out.
    kinds, margins = list(least_evidence(workspace)), {}
    for lost in (lost for some in range(1, len(kinds)) for lost in combinations(kinds, some)):
        if answered(part := outcome(folds, Deprived(algorithm, lost))).any():
            stricter = set_on(part, own.select(np.empty(0, int)))[0] - verify
            margins[listing(lost)] = float(np.fmax.reduce(stricter, initial=0))
    caveats = unresolved("FAR", far, int(answered(of_peers(tried)).sum()), "impostor trials")
    if not unseen:
        caveats.append("With two people, neither could play a stranger.")
    caveats += ["Enrol more people before relying on the FAR."] if caveats else []
    caveats += devices.caveats(corpus, group)
    rejected = ~(own.score >= verify[own.claim])[own.genuine]
    distinct, first = np.unique(sizes, return_index=True)
    return Thresholds(
        distinct.tolist(),
        verify[first].tolist(),
        identify[first].tolist(),
        people,
        margins,
        float(rejected.mean()) if len(rejected) else None,
        " ".join(caveats),
    )


def _held_out_folds(corpus: Corpus, probe: int, attacking: bool) -> list[Fold]:
    """Everyone's latest samples against profiles from the rest: their own, or all."""
    samples, sizes = corpus.by_person.values, corpus.by_person.sizes
    later = splits.earlier_and_later(corpus, samples, HELD_OUT_SHARE)[1]
    if sizes.max() > 2 and not attacking:  # profiles cut to one sample would move everyone's scale
        later = later[sizes[corpus.users[later]] > 2]
    earlier = samples[~np.isin(samples, later)]
    probes, people = splits.runs(corpus, later, probe, step=1), np.arange(len(corpus.people))
    trials = (
        Trials.of(probes) if attacking else splits.verification(corpus, probes, people, people[:0])
    )
    return [Fold("held out", earlier, trials, ranks=False)] if trials else []


def _stranger_folds(corpus: Corpus, probe: int, group: Ints) -> list[Fold]:
    """Groups of people in turn against whole profiles of the rest, mixed as the real gallery is."""
    samples, sizes = corpus.by_person.values, corpus.by_person.sizes
    # Peers are dealt one after another, so that a stranger's are among the enrolled.
    groups = stranger_groups(np.lexsort((-sizes, group[samples[corpus.by_person.offsets[:-1]]])))
    turns = math.ceil(ENOUGH_STRANGERS * STRANGER_GROUPS / len(sizes))
    if not _represented(np.unique(sizes), np.unique(np.delete(sizes, groups[0]))):
        turns = max(turns, 2)
    most = math.ceil(ENOUGH_PROBES / min(len(sizes), ENOUGH_STRANGERS))
    runs, folds = splits.runs(corpus, samples, probe, step=1), []
    makers = corpus.users[Trials.of(runs).last_samples]
    of_person = Rows.by(np.arange(len(runs)), makers, len(sizes))
    for turn, strangers in enumerate(groups[:turns]):
        # From first to last: a stranger may be new to the task, or practised.
        chosen = [own[evenly(len(own), most)] for own in of_person.take(np.sort(strangers))]
        trials = splits.verification(
            corpus, runs.take(np.concatenate(chosen)), makers[:0], strangers
        )
        enrol = samples[~np.isin(corpus.users[samples], strangers)]
        folds += [Fold(str(turn), enrol, trials, ranks=False)] if trials else []
    return folds


def _apart(sizes: Ints, known: Ints | list[int]) -> Floats:
    return np.asarray(np.abs(np.log(sizes[:, None] / np.asarray(known))))


def _represented(sizes: Ints, known: Ints | list[int]) -> bool:
    """Whether each size is close to a known one."""
    return bool(_apart(sizes, known).min(axis=1).max() <= math.log(GROWTH) + 1e-9)
