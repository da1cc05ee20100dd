"""Retrieval by BM25 (Robertson and Zaragoza 2009), and pseudo-relevance feedback."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse

from samehand.core.arrays import Floats, Ints, offsets_of
from samehand.core.corpus import Recordings
from samehand.errors import NotApplicable
from samehand.plugins import clock
from samehand.plugins.interfaces import View
from samehand.plugins.samples import Samples

Sparse = Any  # a scipy.sparse.csr_array
K1, B = 1.2, 0.75  # BM25's customary values
STEM_LETTERS = 6  # for query-llr; chosen on NFCorpus's profiles 14 to 21 and Cranfield
BLOCK, PAIRED_BLOCK = 256, 2048  # queries at once; set by hand
LEAST_LENGTH = 1e-300  # an empty row stays empty
# Thai and Lao, Burmese, Khmer, kana and Han.
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]+")


def _words(split: Callable[[str], list[str]], text: str) -> list[str]:
    """A script without spaces gives its overlapping pairs of characters, as in Lucene."""

    def pairs(run: re.Match[str]) -> str:
        letters = filter(str.isalnum, run[0])
        return " ".join(["", *map("".join, pairwise(letters)), ""])

    return split(text if text.isascii() else _UNSPACED.sub(pairs, text))


def _stems(words: Callable[[str], list[str]], text: str) -> list[str]:
    return [word.rstrip("s")[:STEM_LETTERS] for word in words(text)]


def _counter(stem: bool, words: Sequence[str] | None = None) -> Any:
    # Slow to import, and `compare` loads this module for any data.
    with clock.paused():
        from sklearn.feature_extraction.text import CountVectorizer

    split = CountVectorizer(strip_accents="unicode", stop_words="english").build_analyzer()
    unstemmed = partial(_words, split)
    analyzer = partial(_stems, unstemmed) if stem else unstemmed
    return CountVectorizer(analyzer=analyzer, vocabulary=words, dtype=float)


@dataclass(frozen=True, eq=False, repr=False)
class Index:
    """The words of a collection. Models keep theirs, so probes need not bring the documents."""

    stem: bool
    words: tuple[str, ...]
    idf: Floats
    weights: Sparse  # documents by words: tf·idf
    postings: Sparse  # words by documents: BM25's terms

    @classmethod
    def of(cls, documents: Sequence[str], stem: bool) -> "Index":
        counter = _counter(stem)
        try:
            counts = sparse.csr_array(counter.fit_transform(documents))
        except ValueError:
            raise NotApplicable("the documents have no words to index") from None
        holding = np.bincount(counts.indices)
        idf = np.log(len(documents) / holding)
        weights = scaled(counts, idf)
        lengths = counts.sum(axis=1)
        damping = np.repeat(K1 * (1 - B + B * lengths / lengths.mean()), np.diff(counts.indptr))
        counts.data = counts.data * (K1 + 1) / (counts.data + damping)
        rarity = np.log1p((len(documents) - holding + 0.5) / (holding + 0.5))
        words = tuple(counter.get_feature_names_out())
        return cls(stem, words, idf, weights, scaled(counts, rarity).T.tocsr())

    @cached_property
    def _counter(self) -> Any:
        return _counter(self.stem, self.words)

    def count(self, texts: Sequence[str]) -> Sparse:
        """Texts by words. A word that is in no document is dropped."""
        return sparse.csr_array(self._counter.transform(texts))

    def retrieve(self, counts: Sparse, depth: int) -> Sparse:
        """Queries by documents: the BM25 scores of each query's best `depth`."""
        return largest(counts, self.postings, depth)

    def feedback(self, counts: Sparse, documents: int, terms: int) -> Sparse:
        """The heaviest words of each query's best documents that are not in the query."""
        return largest(self.retrieve(counts, documents).sign(), self.weights, terms, counts)


@dataclass(frozen=True)
class Indexed(View):
    """The index of the documents."""

    stem: bool = False

    def compute(self, recordings: Recordings) -> Index:
        recordings.table("queries")  # raises before any work if there are none
        return Index.of(recordings.table("documents")["text"].to_list(), self.stem)


def texts_of(recordings: Recordings) -> list[str]:
    """Each sample's queries as one text, which is empty if it has none."""
    texts = [""] * recordings.size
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


def unit(rows: Sparse) -> Sparse:
    lengths = np.sqrt((rows * rows).sum(axis=1))
    return sparse.diags_array(1 / np.maximum(lengths, LEAST_LENGTH)) @ rows


def largest(rows: Sparse, matrix: Sparse, count: int, without: Sparse | None = None) -> Sparse:
    """The `count` largest positive entries in each row of rows @ matrix, outside those `without`.

    Ties go to the first column. The product is nearly dense, so it is made a block at a time.
    """
    columns, values = [], []
    for start in range(0, rows.shape[0], BLOCK):
        block = rows[start : start + BLOCK] @ matrix
        if without is not None:
            block -= block * without[start : start + BLOCK].sign()
        cuts = block.indptr[1:-1]
        for at, row in zip(np.split(block.indices, cuts), np.split(block.data, cuts), strict=True):
            least = np.partition(row, -count)[-count] if len(row) > count else 0
            near = np.flatnonzero((row >= least) & (row > 0))
            best = near[np.lexsort((at[near], -row[near]))[:count]]
            columns.append(at[best])
            values.append(row[best])
    kept = np.concatenate(values), np.concatenate(columns), offsets_of([len(v) for v in values])
    return sparse.csr_array(kept, shape=(rows.shape[0], matrix.shape[1]))


def paired(table: Callable[[Samples, Ints], Floats], probes: Samples, claims: Ints) -> Floats:
    """Each probe's entry for its own claim, from a function that tabulates probes by claims."""
    entries = []
    for block in np.array_split(np.arange(len(probes)), len(probes) // PAIRED_BLOCK + 1):
        asked, column = np.unique(claims[block], return_inverse=True)
        entries.append(table(probes.take(block), asked)[np.arange(len(block)), column])
    return np.concatenate(entries)
