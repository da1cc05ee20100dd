"""Held-out calibration trials: made from the enrolment alone, and scored out of sample."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from samehand.core.arrays import Bools, Floats, Ints, evenly, positions
from samehand.core.corpus import NOBODY
from samehand.core.held_out import stranger_groups
from samehand.plugins.samples import Enrolment, Samples

# All set by hand. The first two bound the cost.
MOST_PEOPLE = 150
MOST_PROBES = 1500
ENOUGH_BACKGROUND = 40  # people, for some of them to stand in for the enrolled
STAND_IN_SHARE = 1 / 3  # of the background people


class Scored(NamedTuple):
    """Trials with known truth."""

    scores: Floats  # trials by kinds of score
    genuine: Bools


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Fit on `enrolment`, then score `probes` against every profile."""

    enrolment: Enrolment
    probes: Samples
    makers: Ints  # each probe's profile, or NOBODY for an unseen impostor

    @classmethod
    def of(cls, enrolment: Enrolment, most: int = MOST_PROBES) -> "HeldOut | None":
        """At most `most` probes, of background people if there are enough, else of the enrolled.

        None without two people, and two samples of someone.
        """
        if found := cls.standing_in(enrolment):
            early, usual_size = found.enrolment, np.median(np.bincount(enrolment.users))
            found = replace(found, enrolment=early.take(positions(early.users) < usual_size))
        else:
            found = cls._latest(enrolment.only(evenly(enrolment.profiles, MOST_PEOPLE)))
        if not found:
            return None
        kept = evenly(len(found.makers), min(most, MOST_PROBES))
        return cls(found.enrolment, found.probes.take(kept), found.makers[kept])

    @classmethod
    def standing_in(cls, enrolment: Enrolment) -> "HeldOut | None":
        """All the probes that `of` may take from the background, whoever is enrolled."""
        background = enrolment.background
        if not background or background.profiles < ENOUGH_BACKGROUND:
            return None
        count = min(int(background.profiles * STAND_IN_SHARE), MOST_PEOPLE)
        stand_ins = evenly(background.profiles, count)
        rest = background.only(np.setdiff1d(np.arange(background.profiles), stand_ins))
        return cls._latest(replace(background.only(stand_ins), background=rest))

    @classmethod
    def _latest(cls, people: Enrolment) -> "HeldOut | None":
        early, late = people.hold_out()
        if early.profiles < 2 or not len(late.users):
            return None
        return cls(early, late.samples, late.users)

    @property
    def claims(self) -> Ints:
        return np.arange(self.enrolment.profiles)

    def turns(self) -> "list[HeldOut]":
        """The same probes, with each group of people in turn left out of the enrolment."""
        turns = []
        for strangers in stranger_groups(self.claims):
            kept = np.setdiff1d(self.claims, strangers)
            makers = np.where(np.isin(self.makers, kept), kept.searchsorted(self.makers), NOBODY)
            turns.append(HeldOut(self.enrolment.only(kept), self.probes, makers))
        return turns

    def scored(self, scores: Floats) -> Scored:
        """From scores by probe, claim and perhaps kind. Only unseen impostors count, if any."""
        genuine, unseen = self.makers[:, None] == self.claims, self.makers == NOBODY
        tried = genuine | unseen[:, None] if unseen.any() else np.ones_like(genuine)
        return Scored(np.atleast_3d(scores)[tried], genuine[tried])
