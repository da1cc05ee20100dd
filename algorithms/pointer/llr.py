"""`pointer-llr`: the shapes of many distributions of movement, as likelihood ratios."""

from dataclasses import dataclass, replace

import numpy as np

from samehand.algorithms.evidence.calibration import compressed
from samehand.algorithms.pointer.alone import log_ratio
from samehand.algorithms.pointer.calibration import ByLength
from samehand.algorithms.pointer.chunks import Chunks, codes_of
from samehand.algorithms.pointer.codes import PointerCodes
from samehand.algorithms.pointer.gallery import MOST_TRAINING_USERS, Gallery
from samehand.algorithms.pointer.shapes import Quantiles
from samehand.algorithms.pointer.short import Short, is_short
from samehand.core.arrays import Floats, Ints, Rng
from samehand.errors import NotApplicable
from samehand.plugins.interfaces import Algorithm
from samehand.plugins.samples import Enrolment, Samples

# Chosen on the development splits of SapiMouse, Balabit and KMT.
FEW_PEOPLE = 8  # up to so many, each long enrolment also has a one-class model,
ONE_CLASS_WEIGHT = 2  # which weighs as much as this many of the people
# A stranger can be more like a profile than anyone in its calibration was, so beyond this many nats
# the evidence for a claim grows as a logarithm.
KNEE = 3.0


@dataclass(frozen=True)
class PointerLlr(Algorithm):
    """Mouse: the shapes of some 200 distributions of steps, strokes and clicks, against others'.

    Cosine scoring after within-class covariance normalisation (WCCN; Hatch, Kajarekar and Stolcke
    2006), with Z-norm, cohort normalisation and a calibration that depends on the probe's length.
    Short enrolments of few people add a two-covariance model (Brümmer and de Villiers 2010).

    without: measures, or families of them, to leave out.
    """

    without: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        PointerCodes(self.without)  # checks the names

    def fit(self, enrolment: Enrolment, rng: Rng) -> "PointerModel":
        view = PointerCodes(self.without)
        if not any(map(len, codes_of(enrolment.samples, view))):
            raise NotApplicable("needs pointer events in the enrolment")
        return PointerModel.fit(enrolment, view, is_short(enrolment, view))


@dataclass(frozen=True, eq=False)
class PointerModel:
    """The fewer people there are to compare with, the more each one's own data counts."""

    view: PointerCodes
    alone: list[tuple[int, Quantiles]]  # profiles, and their one-class models
    compared: tuple[Gallery, ByLength] | None
    short: Short | None = None
    strays: "Strays | None" = None

    @classmethod
    def fit(cls, enrolment: Enrolment, view: PointerCodes, short: bool) -> "PointerModel":
        chunks = Chunks.of(enrolment.filled(enrolment.profiles + MOST_TRAINING_USERS), view)
        own, people = chunks.by_person(np.arange(len(chunks.users))), np.unique(chunks.users)
        few = len(people) <= FEW_PEOPLE
        modelled = people.tolist() if few and not short else []
        alone = [(person, Quantiles.fit(own[person])) for person in modelled]
        if len(people) == 1:
            second = Short.fit(chunks, Quantiles.fit(chunks.codes)) if short else None
            return cls(view, alone, None, second)
        gallery = Gallery.fit(own, chunks.size)
        if enrolment.background:  # it takes no further profiles, and a run may hold many
            gallery = replace(gallery, population=None)
        second = Short.fit(chunks, gallery.shapes.quantiles) if short else None
        model = cls(view, alone, (gallery, ByLength.fit(chunks)), second)
        if few or 2 * len(gallery.strays) > len(people):  # then they are the population
            return model
        strays = gallery.strays[gallery.strays < enrolment.profiles]
        return replace(model, strays=Strays.fit(enrolment, strays, view))

    def updated(self, enrolment: Enrolment, changed: Ints) -> "PointerModel":
        if not self.compared or np.isfinite(self.compared[0].directions[:, 0]).sum() <= FEW_PEOPLE:
            raise NotApplicable("has too few people to compare with")
        (gallery, calibration), people = self.compared, enrolment.only(changed)
        if not gallery.population:
            raise NotApplicable("numbers its background after the enrolled")
        people = replace(people, samples=people.samples.apart())
        own: list[list[Ints]] = [[] for _ in changed]
        if "pointer" in people.samples.recordings.tables:
            chunks = Chunks.of(people, self.view, gallery.chunk_size)
            own = chunks.by_person(np.arange(len(chunks.users)))
        gallery, strays = gallery.updated(own, changed), self.strays
        if np.isin(changed, gallery.strays).any():
            strays = Strays.fit(enrolment, gallery.strays, self.view)
        codes = (np.concatenate([changed[:0], *each]) for each in own)
        short = self.short and self.short.updated(codes, changed)
        return replace(self, compared=(gallery, calibration), short=short, strays=strays)

    def score(self, probes: Samples, claims: Ints) -> Floats:
        second = np.full((len(probes), len(claims)), np.nan)
        for person, own in self.alone:
            for column in np.flatnonzero(claims == person):
                second[:, column] = [log_ratio(own, p) for p in codes_of(probes, self.view)]
        share = ONE_CLASS_WEIGHT / (len(self.alone) + ONE_CLASS_WEIGHT)
        if self.short:
            second = self.short.log_ratios(codes_of(probes, self.view), claims)
            share = self.short.share
        if self.compared is None:
            return second
        gallery, calibration = self.compared
        sizes = probes.recordings.view(self.view).sizes[probes.members.values]
        scores = gallery.scores(gallery.vectors(codes_of(probes, self.view)), claims)
        ratios = calibration(scores, np.bincount(probes.members.group, sizes, len(probes)))
        if self.alone or self.short:
            ratios = share * second + (1 - share) * ratios
        ratios = np.minimum(ratios, compressed(ratios, KNEE))
        return self.strays.capped(ratios, probes, claims) if self.strays else ratios


@dataclass(frozen=True, eq=False)
class Strays:
    """People who are unlike the population, with a model that is fitted on them alone."""

    people: Ints  # ascending
    model: PointerModel

    @classmethod
    def fit(cls, enrolment: Enrolment, people: Ints, view: PointerCodes) -> "Strays | None":
        if len(people) < 2:  # one may match a background person, who cannot be claimed
            return None
        own = enrolment.only(people)
        own = replace(own, samples=own.samples.apart(), background=None)
        try:
            return cls(people, PointerModel.fit(own, view, short=False))
        except NotApplicable:  # they are copies of each other
            return None

    def capped(self, ratios: Floats, probes: Samples, claims: Ints) -> Floats:
        """A claim on one of them must hold against their own kind as well."""
        if (theirs := np.isin(claims, self.people)).any():
            own = self.model.score(probes, self.people.searchsorted(claims[theirs]))
            ratios[:, theirs] = np.minimum(ratios[:, theirs], own)
        return ratios
