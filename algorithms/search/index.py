"""Retrieval by BM25, and relevance feedback from the documents that it finds."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer

from samehand.core.arrays import Floats, Ints, offsets_of
from samehand.core.corpus import Recordings
from samehand.core.samples import Samples
from samehand.errors import NotApplicable
from samehand.plugins.interfaces import View

Sparse = Any  # a scipy.sparse.csr_array
K1, B = 1.2, 0.75
BLOCK = 256  # queries retrieved at once, since each may match most of the collection
PAIRED_BLOCK = 1024


class Index:
    """The words of a collection. Models keep theirs, so probes need not bring the documents."""

    def __init__(self, documents: Sequence[str], words: CountVectorizer) -> None:
        try:
            counts = sparse.csr_array(words.fit_transform(documents))
        except ValueError:
            raise NotApplicable("the documents have no words to index") from None
        self.words = words
        holding = np.bincount(counts.indices)
        self.idf = np.log(len(documents) / holding)
        self.weights = scaled(counts, self.idf)
        lengths = counts.sum(axis=1)
        damping = np.repeat(K1 * (1 - B + B * lengths / lengths.mean()), np.diff(counts.indptr))
        counts.data = counts.data * (K1 + 1) / (counts.data + damping)
        rarity = np.log1p((len(documents) - holding + 0.5) / (holding + 0.5))
        self.postings = scaled(counts, rarity).T.tocsr()

    def count(self, texts: Sequence[str]) -> Sparse:
        """Texts by words. A word that is in no document is dropped."""
        return sparse.csr_array(self.words.transform(texts))

    def retrieve(self, counts: Sparse, depth: int) -> Sparse:
        """Queries by documents: the BM25 scores of each query's best `depth`."""
        blocks = (counts[start : start + BLOCK] for start in range(0, counts.shape[0], BLOCK))
        return sparse.vstack([largest(block @ self.postings, depth) for block in blocks])

    def feedback(self, counts: Sparse, documents: int, terms: int) -> Sparse:
        """The heaviest words of each query's best documents that are not in the query."""
        found = self.retrieve(counts, documents).sign() @ self.weights
        return largest(found - found * counts.sign(), terms)


@dataclass(frozen=True)
class Indexed(View):
    """The index of the documents."""

    def compute(self, recordings: Recordings) -> Index:
        recordings.table("queries")
        words = CountVectorizer(strip_accents="unicode", stop_words="english", dtype=np.float64)
        return Index(recordings.table("documents")["text"].to_list(), words)


def texts_of(recordings: Recordings) -> list[str]:
    """Each sample's queries as one text, which is empty if it has none."""
    texts = [""] * recordings.size
    if "queries" in recordings.tables:
        for sample, text in recordings.table("queries").select("sample", "text").iter_rows():
            texts[sample] += f" {text or ''}"
    return texts


def summed(samples: Samples, rows: Sparse) -> Sparse:
    """Each item's row, added over the samples that it pools."""
    members = samples.members
    pooling = (np.ones(len(members.values)), members.values, members.offsets)
    return sparse.csr_array(pooling, shape=(len(members), rows.shape[0])) @ rows


def scaled(matrix: Sparse, by_column: Any) -> Sparse:
    return matrix @ sparse.diags_array(by_column)


def largest(matrix: Sparse, count: int) -> Sparse:
    """Keeps each row's `count` largest positive entries; ties go to the first column."""
    kept: list[Ints] = []
    for start, stop in zip(matrix.indptr[:-1], matrix.indptr[1:], strict=True):
        row = matrix.data[start:stop]
        least = np.partition(row, -count)[-count] if len(row) > count else 0
        near = start + np.flatnonzero((row >= least) & (row > 0))
        kept.append(near[np.lexsort((matrix.indices[near], -matrix.data[near]))[:count]])
    at, offsets = np.concatenate(kept), offsets_of([len(row) for row in kept])
    return sparse.csr_array((matrix.data[at], matrix.indices[at], offsets), shape=matrix.shape)


def paired(table: Callable[[Samples, Ints], Floats], probes: Samples, claims: Ints) -> Floats:
    """Each probe's entry for its own claim, from a function that tabulates probes by claims."""
    entries = []
    for block in np.array_split(np.arange(len(probes)), len(probes) // PAIRED_BLOCK + 1):
        asked, column = np.unique(claims[block], return_inverse=True)
        entries.append(table(probes.take(block), asked)[np.arange(len(block)), column])
    return np.concatenate(entries)
