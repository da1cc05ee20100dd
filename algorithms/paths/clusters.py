"""Two ways to cluster a person's samples. A score is minus the distance to the nearest centre."""

from dataclasses import dataclass

import numpy as np
from scipy.cluster.vq import kmeans

from samehand.core.arrays import Floats, Ints, Rng, Rows
from samehand.errors import within
from samehand.plugins.classifier import Classifier

BLOCK_DISTANCES = 2**22
MOST_ANTS = 500
NO_NEST = -1


def squared_distances(x: Floats, y: Floats) -> Floats:
    return np.asarray(
        np.maximum((x * x).sum(axis=1)[:, None] + (y * y).sum(axis=1) - 2 * x @ y.T, 0)
    )


def blocks(x: Floats, centres: Floats) -> list[Floats]:
    """Parts of x whose distances to the centres take little memory."""
    return np.array_split(x, 1 + len(x) * len(centres) // BLOCK_DISTANCES)


@dataclass(frozen=True, eq=False)
class Prototypes:
    centres: Rows  # by person

    def score(self, x: Floats, claims: Ints) -> Floats:
        claimed = self.centres.take(claims)
        nearest = [
            np.minimum.reduceat(squared_distances(part, claimed.values), claimed.offsets[:-1], 1)
            for part in blocks(x, claimed.values)
        ]
        return np.asarray(-np.sqrt(np.concatenate(nearest)))


@dataclass(frozen=True)
class Clustering(Classifier):
    view: tuple[str, ...] = ("pages",)
    standardise: bool = False

    def centres(self, x: Floats, rng: Rng) -> Floats:
        """The centres of one person's samples."""
        raise NotImplementedError

    def train(self, x: Floats, users: Ints, rng: Rng) -> Prototypes:
        return Prototypes(
            Rows.of(self.centres(own, rng) for own in Rows.by(x, users, users[-1] + 1))
        )


@dataclass(frozen=True)
class KMeans(Clustering):
    """K-Means centres of each person's page frequencies; scores nearness to them."""

    k: int = 3

    def __post_init__(self) -> None:
        within("k-means:k", self.k, 1, 10_000)

    def centres(self, x: Floats, rng: Rng) -> Floats:
        distinct = list({row.tobytes(): index for index, row in enumerate(x)}.values())
        start = x[rng.permutation(distinct)[: self.k]]
        # SciPy would read a lone 1 x 1 guess as the number of clusters.
        return np.asarray(kmeans(x, start)[0] if len(start) > 1 else [x.mean(axis=0)])


@dataclass(frozen=True)
class AntClust(Clustering):
    """Each person's samples are ants that meet and form nests; scores nearness to the nests."""

    meetings: int = 30  # for each ant

    def __post_init__(self) -> None:
        within("antclust:meetings", self.meetings, 1, 10_000)

    def centres(self, x: Floats, rng: Rng) -> Floats:
        x = x[-MOST_ANTS:]
        distance = np.sqrt(squared_distances(x, x))
        nests = self._nests(distance, rng) if len(x) > 1 else np.array([NO_NEST])
        housed = np.flatnonzero(nests != NO_NEST)
        if len(housed):
            nests = np.where(nests == NO_NEST, nests[housed[distance[:, housed].argmin(1)]], nests)
        return np.array([x[nests == nest].mean(axis=0) for nest in np.unique(nests)])

    def _nests(self, distance: Floats, rng: Rng) -> Ints:
        ants = len(distance)
        others = distance[~np.eye(ants, dtype=bool)].reshape(ants, -1)
        template = (others.mean(axis=1) + others.min(axis=1)) / 2
        accepts = (distance <= np.minimum.outer(template, template) + 1e-6).tolist()
        first = rng.integers(ants, size=self.meetings * ants)
        second = (first + rng.integers(1, ants, len(first))) % ants
        nest, belonging = [NO_NEST] * ants, [0] * ants
        for meeting, (a, b) in enumerate(zip(first.tolist(), second.tolist(), strict=True)):
            if nest[a] == nest[b] != NO_NEST:
                change = 1 if accepts[a][b] else -1
                belonging[a] += change
                belonging[b] += change
                if not accepts[a][b]:
                    nest[min(a, b, key=belonging.__getitem__)] = NO_NEST
            elif accepts[a][b]:
                # The ant with no nest, or else with the smaller one, moves.
                a, b = sorted((a, b), key=lambda i: nest[i] != NO_NEST and nest.count(nest[i]))
                if nest[b] == NO_NEST:
                    nest[b], belonging[b] = meeting, 0
                nest[a], belonging[a] = nest[b], 0
        return np.array(nest)
