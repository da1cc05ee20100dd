"""`pointer-llr`: the shapes of many distributions of movement, as likelihood ratios."""

from dataclasses import dataclass, replace

import numpy as np

from samehand.algorithms.pointer.calibration import ByLength
from samehand.algorithms.pointer.chunks import MOST_TRAINING_USERS, Chunks, codes_of, cut
from samehand.algorithms.pointer.codes import PointerCodes
from samehand.algorithms.pointer.gallery import Gallery
from samehand.algorithms.pointer.shapes import Quantiles
from samehand.algorithms.pointer.two_covariance import TwoCovariance
from samehand.core.arrays import Floats, Ints, Rng
from samehand.errors import NotApplicable
from samehand.plugins.interfaces import Algorithm
from samehand.plugins.samples import Enrolment, Samples

# With so many codes to learn from, the two scorers weigh alike. Chosen on the development splits
# of SapiMouse, Balabit and KMT.
EVEN_CODES = 400_000
FEW_PEOPLE = 8  # one more changes the population too much to keep it; set by hand


@dataclass(frozen=True)
class PointerLlr(Algorithm):
    """Mouse: the shapes of some 200 distributions of steps, strokes and clicks, against others'.

    Cosine scoring after within-class covariance normalisation (WCCN; Hatch, Kajarekar and Stolcke
    2006), with Z-norm, cohort normalisation and a calibration that depends on the probe's length.
    It is fused with a two-covariance model (Brümmer and de Villiers 2010), which needs less data.

    without: measures, or families of them, to leave out.
    """

    without: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        PointerCodes(self.without)  # checks the names

    def fit(self, enrolment: Enrolment, rng: Rng) -> "PointerModel":
        view = PointerCodes(self.without)
        if not any(map(len, codes_of(enrolment.samples, view))):
            raise NotApplicable("needs pointer events in the enrolment")
        chunks = Chunks.of(enrolment.filled(enrolment.profiles + MOST_TRAINING_USERS), view)
        training, own = chunks.training(), chunks.by_person(np.arange(len(chunks.users)))
        users, learnt = chunks.users[training], [chunks.codes[at] for at in training]
        quantiles = Quantiles.fit(learnt)
        each = quantiles.statistics(([codes] for codes in learnt), len(learnt))
        others = np.setdiff1d(np.arange(enrolment.profiles), users)
        rest = quantiles.statistics((own[person] for person in others), len(others))
        gaussian = TwoCovariance.fit(each, users, chunks.people).updated(rest, others)
        model = PointerModel(view, quantiles, chunks.size, gaussian, None, 1.0)
        if (people := len(np.unique(users))) == 1:
            return model
        gallery = Gallery.fit(each.terms, users, chunks.people).updated(rest.terms, others)
        if enrolment.background:  # it takes no further profiles, and a run may hold many
            gallery = replace(gallery, population=None)
        calibration = ByLength.fit(chunks, quantiles, training, each.terms)
        odds = float(np.sqrt(EVEN_CODES / each.counts.sum()) + 1 / (people - 1) ** 2)
        return replace(model, compared=(gallery, calibration), share=odds / (1 + odds))


@dataclass(frozen=True, eq=False)
class PointerModel:
    """A weighted mean of two log-likelihood ratios."""

    view: PointerCodes
    quantiles: Quantiles
    chunk_size: float
    gaussian: TwoCovariance
    compared: tuple[Gallery, ByLength] | None  # None for a person alone
    share: float  # of `gaussian`: the fewer the people and their codes, the larger

    def updated(self, enrolment: Enrolment, changed: Ints) -> "PointerModel":
        if not self.compared or np.isfinite(self.gaussian.profiles[:, 0]).sum() <= FEW_PEOPLE:
            raise NotApplicable("has too few people to compare with")
        (gallery, calibration), people = self.compared, enrolment.only(changed)
        if not gallery.population:
            raise NotApplicable("numbers its background after the enrolled")
        people = replace(people, samples=people.samples.apart())
        own: list[list[Ints]] = [[] for _ in changed]
        if "pointer" in people.samples.recordings.tables:
            chunks = Chunks.of(people, self.view, self.chunk_size)
            own = chunks.by_person(np.arange(len(chunks.users)))
        found = self.quantiles.statistics(own, len(own))
        if enrolment.profiles <= MOST_TRAINING_USERS and gallery.is_foreign(found.terms):
            raise NotApplicable("must learn from people who are so unlike the others")
        compared = gallery.updated(found.terms, changed), calibration
        return replace(self, gaussian=self.gaussian.updated(found, changed), compared=compared)

    def score(self, probes: Samples, claims: Ints) -> Floats:
        chunks = (cut(codes, self.chunk_size) for codes in codes_of(probes, self.view))
        found = self.quantiles.statistics(chunks, len(probes))
        ratios = self.gaussian.log_ratios(found, claims)
        if self.compared is None:
            return ratios
        gallery, calibration = self.compared
        compared = calibration(gallery.scores(found.terms, claims), found.counts.sum(axis=(1, 2)))
        return self.share * ratios + (1 - self.share) * compared
