"""Compares queries by what they would find and by how they are spelt.

What a query finds is its pseudo-relevance feedback, as in the kernel of Sahami and Heilman (2006).
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from samehand.algorithms.search.index import (
    LEAST_LENGTH,
    Index,
    Indexed,
    Sparse,
    largest,
    scaled,
    summed,
    texts_of,
    unit,
)
from samehand.algorithms.sequences.tf_idf import idf_of
from samehand.core.arrays import Floats
from samehand.core.corpus import Recordings
from samehand.plugins import clock
from samehand.plugins.interfaces import View
from samehand.plugins.samples import Enrolment, Samples

# Chosen on NFCorpus's profiles 14 to 21, and on Cranfield.
DOCUMENTS, TERMS = 50, 200  # of feedback
FOUND = 100  # documents, for a history's coverage
LETTERS = 4, 5  # in an n-gram
SHARPNESS = 3  # a found document counts as this power of its BM25 score
# Set by hand.
HASHED_COLUMNS, LEAST_SQUARE = 2**18, 1e-12


@dataclass(frozen=True)
class FoundAndSpelt(View):
    """The rare words of each query's best documents, and the query's letter n-grams."""

    index: Index

    def compute(self, recordings: Recordings) -> tuple[Sparse, Sparse]:
        with clock.paused():  # slow to import
            from sklearn.feature_extraction.text import HashingVectorizer

        index, texts = self.index, texts_of(recordings)
        found = index.retrieve(index.count(texts), DOCUMENTS).power(SHARPNESS)
        words = largest(found, scaled(unit(index.weights), index.idf), TERMS)
        letters = HashingVectorizer(
            analyzer="char_wb", ngram_range=LETTERS, n_features=HASHED_COLUMNS, alternate_sign=False
        )
        return unit(words), sparse.csr_array(letters.transform(texts))


@dataclass(frozen=True)
class Found(View):
    """The weights of each query's best documents."""

    index: Index

    def compute(self, recordings: Recordings) -> Sparse:
        return self.index.retrieve(self.index.count(texts_of(recordings)), FOUND).power(SHARPNESS)


def found_by(samples: Samples, index: Index) -> Sparse:
    """Items by documents: shares of 1, or an empty row if it finds none."""
    weights = summed(samples, samples.recordings.view(Found(index)))
    return sparse.diags_array(1 / np.maximum(weights.sum(axis=1), LEAST_LENGTH)) @ weights


@dataclass(frozen=True, eq=False)
class Space:
    """Cosines around the mean query. Subtracting that mean would fill the sparse vectors in."""

    view: FoundAndSpelt
    rarity: Floats
    without: tuple[str, ...]  # `words` or `letters`
    centre: Floats

    @classmethod
    def of(cls, enrolment: Enrolment, without: tuple[str, ...] = ()) -> "Space":
        samples = enrolment.samples
        view = FoundAndSpelt(samples.recordings.view(Indexed(stem=True)))
        letters = summed(samples, samples.recordings.view(view)[1])
        holding = np.bincount(letters.indices, minlength=letters.shape[1])
        rarity = idf_of(holding, len(samples))
        # With few people the mean is mostly each one's own interest, which must not be removed.
        others = 1 - 1 / enrolment.profiles
        centre = others * _vectors(samples, view, rarity, without).mean(axis=0)
        return cls(view, rarity, without, centre)

    def sides(self, samples: Samples) -> tuple[Sparse, Sparse]:
        """Rows such that left @ right.T is the cosine. An item with no query has an empty row."""
        x = _vectors(samples, self.view, self.rarity, self.without)
        along, one = (x @ self.centre)[:, None], np.ones((len(samples), 1))
        left = sparse.hstack([x, sparse.csr_array(np.hstack([along, one]))], format="csr")
        rest = np.hstack([-one, self.centre @ self.centre - along])
        right = sparse.hstack([x, sparse.csr_array(rest)], format="csr")
        length = np.sqrt(np.maximum((left * right).sum(axis=1), LEAST_SQUARE))
        shrink = sparse.diags_array(np.where(np.diff(x.indptr) > 0, 1 / length, 0))
        return shrink @ left, shrink @ right


def _vectors(
    samples: Samples, view: FoundAndSpelt, rarity: Floats, without: tuple[str, ...]
) -> Sparse:
    words, letters = (summed(samples, rows) for rows in samples.recordings.view(view))
    parts = {"words": unit(words), "letters": unit(scaled(letters, rarity))}
    return sparse.hstack([x for name, x in parts.items() if name not in without], format="csr")
