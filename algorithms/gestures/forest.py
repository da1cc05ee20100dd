"""Antal and Egyed-Zsigmond (2019), "Intrusion detection using mouse dynamics", IET Biometrics."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numba import njit

from samehand.algorithms.gestures.per_person import PerPerson
from samehand.core.arrays import Bools, Floats, Ints, Rng, check_sound, offsets_of
from samehand.core.ranges import Count, Size
from samehand.plugins import clock


@dataclass(frozen=True)
class ActionForest(PerPerson):
    """A random forest per person on mouse actions, after Antal and Egyed-Zsigmond (2019).

    leaf: the fewest actions in a leaf.
    """

    view: str = "mouse-actions"
    own: Count = 1000
    others: Count = 1000
    trees: Size = 15
    leaf: Size = 3

    @property
    def seed_noise(self) -> float:
        """Measured at these settings: 0.40 at most, on dev trials of four corpora."""
        large = ActionForest("mouse-actions:longest=none", own=6000, others=6000, trees=30, leaf=1)
        return 0.8 if self in (ActionForest(), ActionForest("touch-strokes"), large) else math.inf

    def train(self, x: Floats, is_own: Bools, rng: Rng) -> "Forest":
        with clock.paused():  # slow to import
            from sklearn.ensemble import RandomForestClassifier

        forest = RandomForestClassifier(
            self.trees,
            min_samples_leaf=self.leaf,
            class_weight="balanced",
            random_state=int(rng.integers(2**31)),
        )
        return Forest.of(forest.fit(x, is_own))


@dataclass(frozen=True, eq=False)
class Forest:
    """The nodes of all trees in a row, so that it is stored as data. A left child is next."""

    roots: Ints
    feature: Ints  # negative at a leaf
    value: Floats  # a split's threshold, or a leaf's probability
    skip: Ints  # from a split to its right child

    @classmethod
    def of(cls, forest: Any) -> "Forest":
        """From scikit-learn's, whose trees are grown depth first."""
        trees = [estimator.tree_ for estimator in forest.estimators_]
        return cls(
            offsets_of([t.node_count for t in trees])[:-1],
            np.concatenate([t.feature for t in trees], dtype=np.int32),
            np.concatenate([np.where(t.feature < 0, t.value[:, 0, 1], t.threshold) for t in trees]),
            np.concatenate([t.children_right - range(t.node_count) for t in trees], dtype=np.int32),
        )

    def decision(self, x: Floats) -> Floats:
        nodes, splits = len(self.feature), np.flatnonzero(self.feature >= 0)
        check_sound(len(self.value) == len(self.skip) == nodes and self.feature.max() < x.shape[1])
        check_sound(self.roots.min() >= 0 and self.roots.max() < nodes)
        check_sound(((self.skip[splits] > 0) & (self.skip[splits] < nodes - splits)).all())
        return _leaf_sums(x, self.roots, self.feature, self.value, self.skip) / len(self.roots)


@njit(cache=True, nogil=True)
def _leaf_sums(x: Floats, roots: Ints, feature: Ints, value: Floats, skip: Ints) -> Floats:
    sums = np.zeros(len(x))
    for root in roots:
        for row in range(len(x)):
            node = root
            while feature[node] >= 0:
                node += 1 if x[row, feature[node]] <= value[node] else skip[node]
            sums[row] += value[node]
    return sums
