"""The model of a profile folder and its thresholds: fitted, grown, stored and restored together."""

import hashlib
import json
import logging
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from samehand.core.arrays import Ints, evenly
from samehand.core.corpus import Corpus
from samehand.core.trials import Fold, Trials
from samehand.errors import InputError, NotApplicable
from samehand.evaluation.enrolment import enrol
from samehand.evaluation.jobs import one_thread
from samehand.plugins import codec, registry
from samehand.plugins.interfaces import Algorithm, Checks, Model
from samehand.plugins.provenance import Provenance
from samehand.plugins.samples import Enrolment
from samehand.plugins.source import digest
from samehand.plugins.workspace import Workspace
from samehand.profiles import devices
from samehand.profiles.background import Source
from samehand.profiles.controls import Controls
from samehand.profiles.evidence import least_evidence
from samehand.profiles.settings import Settings
from samehand.profiles.thresholds import GROWTH, StandingIn, Thresholds, thresholds

log = logging.getLogger("samehand")

KEY, RECORD, MODEL, CHECKS = "fit.key", "fit.json", "model.zip", "checks.zip"
FEWEST_TO_GROW = 100  # people; a smaller folder is always fitted whole
CONTROL_CLAIMS = 8  # tried on a built-in model, whose profiles cannot change one by one


@dataclass(frozen=True, eq=False)
class Enrolled:
    """What a fit is made from."""

    corpus: Corpus
    settings: Settings
    algorithm: Algorithm
    source: Source

    @cached_property
    def with_background(self) -> Corpus:
        """Only a fit asks for it, so that no opening has to read it."""
        return self.source.behind(self.corpus)

    @cached_property
    def is_built_in(self) -> bool:
        return not self.settings.modalities and Provenance.of(self.algorithm).is_built_in

    def enrolment(self, workspace: Workspace | None = None) -> Enrolment:
        everyone = Fold("profiles", self.corpus.by_person.values, Trials.of(np.empty(0, int)))
        return enrol(self.with_background, everyone, self.settings.seed, workspace)[0]

    def model(self, workspace: Workspace | None = None) -> Model:
        with one_thread():
            return self.enrolment(workspace).fit(self.algorithm)

    def checks(self, workspace: Workspace) -> Checks | None:
        wrapper: Any = registry.find(Algorithm, "checked")
        with one_thread():
            return wrapper.checks(self.enrolment(workspace)) if self.settings.checks else None

    def control_probes(self) -> Corpus:
        return self.corpus.take(Controls.chosen(self.corpus))

    def rows(self) -> dict[str, int]:
        return {name: table.height for name, table in self.corpus.recordings.tables.items()}

    def key(self, files: Mapping[str, bytes]) -> bytes | None:
        """Ties these files to the code, the settings and the samples. None for unknown code."""
        settings, samples = self.settings, self.corpus.samples
        labels = samples["user", "session"].hstack(devices.columns(samples)).write_csv()
        if not (code := settings.code(self.algorithm)):
            return None
        stored = [hashlib.sha256(files.get(name, b"")).digest() for name in (RECORD, MODEL, CHECKS)]
        made_from = settings.far, settings.probe, settings.seed, labels, sorted(self.rows().items())
        return digest(code, made_from, settings.checks, settings.background, stored).encode()


@dataclass(frozen=True, eq=False)
class Fitted:
    model: Model
    numbers: Ints  # each person's profile in the model, where those added since its fit come last
    thresholds: Thresholds
    least: dict[str, float]  # as least_evidence
    rows: dict[str, int]  # of each table, at the last whole fit
    controls: Controls
    checks: Checks | None
    repeatable: bool = True  # whether the same seed gives the same scores

    @classmethod
    def whole(cls, enrolled: Enrolled) -> "Fitted":
        corpus, settings = enrolled.with_background, enrolled.settings
        workspace, everyone = Workspace.of(corpus), np.arange(len(corpus.people))
        with one_thread():
            algorithm = enrolled.algorithm.settled(enrolment := enrolled.enrolment(workspace))
        algorithm = StandingIn(algorithm, enrolment)
        chosen = thresholds(
            corpus, workspace, algorithm, settings.far, settings.probe, settings.seed
        )
        model = enrolled.model(workspace)
        controls = Controls.of(model, enrolled.control_probes(), len(everyone))
        repeatable = enrolled.is_built_in or _repeats(enrolled.model(), controls, everyone)
        least, checks = least_evidence(workspace), enrolled.checks(workspace)
        return cls(model, everyone, chosen, least, enrolled.rows(), controls, checks, repeatable)

    @classmethod
    def restored(cls, enrolled: Enrolled, files: Mapping[str, bytes]) -> "Fitted | None":
        """None unless the files are of this enrolment, and the model scores as it did then.

        A model that could not be stored is fitted again, and only its thresholds are restored.
        """
        if KEY not in files or files[KEY] != enrolled.key(files):
            return None
        everyone = np.arange(len(enrolled.corpus.people))
        fresh = None if MODEL in files and enrolled.is_built_in else enrolled.model()
        claims = evenly(len(everyone), CONTROL_CLAIMS) if fresh is None else everyone
        try:
            record = json.loads(files[RECORD])
            fitted = cls(
                codec.loads(files[MODEL]) if fresh is None else fresh,
                np.array(record["numbers"], int),
                Thresholds(**record["thresholds"]),
                {kind: float(amount) for kind, amount in record["least"].items()},
                {table: int(count) for table, count in record["rows"].items()},
                Controls(enrolled.control_probes(), np.array(record["controls"], float)),
                codec.loads(files[CHECKS]) if enrolled.settings.checks else None,
            )
            sound = np.array_equal(np.sort(fitted.numbers), everyone)
            return fitted if sound and fitted.controls.repeated_by(fitted.model, claims) else None
        except Exception:  # a doctored model fails in many ways, and a new fit mends them all
            log.debug("The stored fit is unusable:", exc_info=True)
            return None

    @classmethod
    def grown(
        cls, before: Corpus, files: Mapping[str, bytes], enrolled: Enrolled
    ) -> "Fitted | None":
        """The fit in `files`, of `before`, with the samples that have been added since.

        None where that needs a whole fit.
        """
        corpus = enrolled.corpus
        if not _begins(before, corpus):
            return None
        if before.samples.height == corpus.samples.height:
            return cls.restored(enrolled, files)
        if MODEL not in files or len(before.people) < FEWEST_TO_GROW:
            return None
        if devices.shared(before) != devices.shared(corpus):  # no trial was between those people
            return None
        old = cls.restored(replace(enrolled, corpus=before), files)
        if not old or not old.thresholds.covers(corpus.by_person.sizes):
            return None
        if any(count > GROWTH * old.rows.get(name, 0) for name, count in enrolled.rows().items()):
            return None
        numbers = np.full(len(corpus.people), -1)
        numbers[corpus.positions(before.people)] = old.numbers
        numbers[numbers < 0] = np.arange(len(before.people), len(numbers))
        changed = np.unique(numbers[corpus.users[before.samples.height :]])
        enrolment = enrolled.enrolment()
        enrolment = replace(enrolment, users=numbers[enrolment.users])
        enrolment = enrolment.take(np.argsort(enrolment.users, kind="stable"))
        try:
            with one_thread():
                model = enrolment.update(old.model, changed)
                checks = old.checks and old.checks.updated(enrolment, changed)
        except NotApplicable:
            return None
        controls = Controls.of(model, enrolled.control_probes(), len(numbers))
        return replace(old, model=model, numbers=numbers, controls=controls, checks=checks)

    def files(self, enrolled: Enrolled) -> dict[str, bytes]:
        """What to keep in the folder: nothing, if a later opening could not rely on it."""
        record: dict[str, Any] = {
            "thresholds": asdict(self.thresholds),
            "least": self.least,
            "rows": self.rows,
            "numbers": self.numbers.tolist(),
            "controls": self.controls.scores.tolist(),
        }
        files = {RECORD: json.dumps(record).encode()}
        if self.checks:
            files[CHECKS] = codec.dumps(self.checks)
        if enrolled.is_built_in:
            with suppress(codec.NotBuiltIn):  # an estimator's
                files[MODEL] = codec.dumps(self.model)
        key = self.repeatable and enrolled.key(files)
        return {KEY: key, **files} if key else {}

    def still_scores_alike(self, claims: Ints) -> bool:
        """A plugin may read its weights whenever it scores."""
        if self.repeatable:
            return self.controls.repeated_by(self.model, self.numbers[claims])
        return self.controls.resembled_by(self.model)


def _repeats(second: Model, controls: Controls, everyone: Ints) -> bool:
    """Thresholds come from other fits than the final one, so a plugin's fits must agree."""
    if all(controls.repeated_by(second, claims) for claims in (everyone, everyone[-1:])):
        return True
    advice = "Draw random numbers from `rng` only, and check the system with `samehand conform`."
    if not controls.resembled_by(second):
        raise InputError(f"Two fits score on different scales, so no threshold holds. {advice}")
    log.warning(f"Two fits score differently, so each opening sets thresholds anew. {advice}")
    return False


def _begins(before: Corpus, corpus: Corpus) -> bool:
    """Whether `corpus` is `before` and then further samples."""
    if set(before.recordings.tables) != set(corpus.recordings.tables):
        return False
    pairs = [(before.samples["user", "session"], corpus.samples["user", "session"])]
    for name, old in before.recordings.tables.items():
        new = corpus.tables[name]
        if "sample" not in old and new.height != old.height:  # shared by all, as documents are
            return False
        pairs.append((old, new))
    return all(new.head(old.height).equals(old) for old, new in pairs)
