import math
from collections import Counter
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics import roc_auc_score
from sklearn.svm import SVC

import samehand
from samehand.algorithms.search import interests
from samehand.algorithms.search.detectors import Rf2, Smo
from samehand.algorithms.search.index import Index, paired
from samehand.algorithms.search.interests import QueryLlr
from samehand.algorithms.search.meaning import Space
from samehand.core.arrays import Rows
from samehand.core.outcome import Outcome
from samehand.datasets.search.synthetic import SyntheticSearch
from samehand.errors import InputError, NotApplicable
from samehand.evaluation.loop import enrol, evaluate
from samehand.plugins.samples import Enrolment, Samples, or_missing
from samehand.plugins.workspace import Workspace
from samehand.protocols.graded import Stratified

DOCUMENTS = ["wing lift lift", "wing drag", "heat flux", "heat wall drag"]


def asking(*texts, documents=DOCUMENTS):
    tables = {"queries": pl.DataFrame({"text": texts}).with_row_index("sample")}
    if documents:
        tables["documents"] = pl.DataFrame({"text": documents})
    return Samples(Workspace(tables, len(texts)), Rows.singles(np.arange(len(texts))))


def one_each(samples):
    return Enrolment(samples, np.arange(len(samples)), np.zeros(len(samples), int), len(samples))


@pytest.fixture(scope="module")
def corpus():
    return SyntheticSearch(profiles=4, history=10).load(None, 0)


@pytest.fixture(scope="module")
def enrolment(corpus):
    return enrol(corpus, Stratified().folds(corpus, np.random.default_rng(0))[0], 0)[0]


def test_retrieval_equals_bm25_written_out():
    rng = np.random.default_rng(0)
    texts = [[f"w{w}" for w in rng.integers(40, size=rng.integers(1, 30))] for _ in range(350)]
    documents, queries = texts[:50], texts[50:]
    holding = Counter(word for document in documents for word in set(document))
    mean = np.mean([len(document) for document in documents])

    def bm25(word, document):
        idf = math.log(1 + (50 - holding[word] + 0.5) / (holding[word] + 0.5))
        count = document.count(word)
        return idf * count * 2.2 / (count + 1.2 * (0.25 + 0.75 * len(document) / mean))

    expected = np.array([[sum(bm25(w, d) for w in q) for d in documents] for q in queries])
    index = Index.of([" ".join(document) for document in documents], stem=False)
    found = index.retrieve(index.count([" ".join(query) for query in queries]), 5).toarray()
    assert ((found > 0).sum(axis=1) <= 5).all()
    assert found[found > 0] == pytest.approx(expected[found > 0])
    assert np.sort(found)[:, -5:] == pytest.approx(np.sort(expected)[:, -5:])


def test_the_six_features_and_rf2_on_a_tiny_collection():
    # The profile asked "wing", and its feedback is lift and drag. With l = ln 2, the probe weighs
    # wing l, drag l and flux 2l, and its feedback weighs lift 4l, heat 2l and wall 2l.
    model = one_each(asking("wing")).fit(Rf2(alpha=0.75, beta=0.2))
    probe, claim = asking("The WING, drag & flux!", documents=None), np.array([0])
    assert model.profiles.features(probe, claim)[0, 0] == pytest.approx(
        [1 / 2, 1 / 4, 1 / 4, 1 / 2, 0, 1 / 2]
    )
    warning = 0.75 * (1 / 2 + 0.2 / 4) + 0.25 * (1 / 2 + 0.2 / 2)
    assert model.score(probe, claim)[0, 0] == pytest.approx(1 - warning)


def test_feedback_keeps_the_heaviest_new_words_of_the_best_documents():
    index = Index.of(DOCUMENTS, stem=False)
    words = np.array(index.words)
    assert list(words[index.feedback(index.count(["wing"]), 10, 1).indices]) == ["lift"]
    assert list(words[index.feedback(index.count(["wing"]), 1, 5).indices]) == ["drag"]


@pytest.mark.parametrize("algorithm", [Rf2(), QueryLlr()])
def test_it_abstains_where_the_probe_or_the_profile_has_no_query(algorithm):
    model = one_each(asking("wing", "", "heat")).fit(algorithm)
    scores = model.score(asking("wing lift", ""), np.arange(3))
    assert np.isnan(scores).tolist() == [[False, True, False], [True, True, True]]
    assert scores[0, 0] > scores[0, 2]
    no_queries = Samples(Workspace({}, 1), Rows.singles(np.arange(1)))
    assert np.isnan(or_missing(model.score, no_queries, np.arange(3))).all()


def test_a_lone_profile_still_tells_its_subject_from_another():
    scores = one_each(asking("wing")).fit(QueryLlr()).score(asking("lift", "flux"), np.array([0]))
    assert scores[0, 0] > scores[1, 0]


def test_coverage_is_of_the_documents_that_the_history_found():
    # "lift" finds only the first of the four documents, "flux" the third, and "zebra" none.
    history = interests.History.fit((), one_each(asking("lift", "flux")))
    covered = history.score(asking("lift", "wall", "zebra"), np.array([0]))[:, 0, 1]
    full = math.log1p(interests.COVERAGE_GAIN * 4)
    assert covered == pytest.approx([full - full / 4, -full / 4, np.nan], nan_ok=True)


@pytest.mark.parametrize("kept", [(0, 1, 2, 3, 4), (0, 4), (1, 2, 4)])
def test_smo_predicts_the_levels_that_scikit_learn_does(enrolment, kept):
    graded = enrolment.graded
    among = np.isin(graded.grades, kept)
    probes, claims, grades = graded.probes.take(among), graded.claims[among], graded.grades[among]
    graded = replace(graded, probes=probes, claims=claims, grades=grades)
    model = replace(enrolment, graded=graded).fit(Smo(features=("qa", "qq", "fa")))
    x = paired(model.profiles.features, probes, claims)[:, [0, 1, 3]]
    levels = np.searchsorted(model.threshold, paired(model.score, probes, claims), "right")
    assert levels.tolist() == SVC(kernel="linear").fit(x, grades).predict(x).tolist()


def test_the_regression_and_its_left_out_scores_equal_kernel_ridge(enrolment):
    space, graded = Space.of(enrolment), enrolment.graded
    sums, left_out = interests._regression(space, enrolment, graded)
    rated = np.flatnonzero(graded.claims == 0)
    history = enrolment.samples.take(enrolment.users == 0)
    rows = np.concatenate([graded.probes.take(rated).members.values, history.members.values])
    examples = Samples(history.recordings, Rows.singles(rows))
    left, right = space.sides(examples)
    kernel = (left @ right.T).toarray()
    target = np.append(graded.grades[rated] / 2 - 1, np.ones(len(history)))
    assert kernel.diagonal() == pytest.approx(1)
    ridge = KernelRidge(kernel="precomputed")
    scores = (left @ sums.T).toarray()[:, 0]
    assert scores == pytest.approx(ridge.fit(kernel, target).predict(kernel))
    [first] = ridge.fit(kernel[1:, 1:], target[1:]).predict(kernel[:1, 1:])
    assert np.sinh(left_out[rated[0]]) * interests.REGRESSION_KNEE == pytest.approx(first)


@pytest.mark.parametrize("algorithm", [Smo(), QueryLlr()])
def test_it_finds_real_grades_and_nothing_in_shuffled_ones(corpus, algorithm):
    def auc(corpus):
        folds = Stratified(3).folds(corpus, np.random.default_rng(0))
        outcome = Outcome.join([evaluate(corpus, fold, algorithm) for fold in folds])
        decided = outcome.genuine | outcome.impostor
        return roc_auc_score(outcome.genuine[decided], outcome.score[decided])

    grade = pl.col("grade").shuffle(0).over("claim")
    assert auc(corpus) > 0.8
    assert auc(replace(corpus, trials=corpus.trials.with_columns(grade))) < 0.6


@pytest.mark.parametrize("system", ["rf2", "smo", "always-l4", "query-llr"])
def test_it_conforms(system):
    assert samehand.conform(system, data="synthetic-search:profiles=3:history=5")["holds"].all()


def test_what_is_missing_or_wrong_is_named():
    with pytest.raises(NotApplicable, match="rated queries"):
        one_each(asking("wing")).fit(Smo())
    with pytest.raises(NotApplicable, match="no words"):
        one_each(asking("wing", documents=["the", "?"])).fit(Rf2())
    with pytest.raises(InputError, match="smo feature 'qz'"):
        Smo(features=("qz",))


def test_query_llr_can_leave_features_out(enrolment):
    def scores(enrolment, *without):
        return enrolment.fit(QueryLlr(without)).score(enrolment.samples, np.arange(2))

    assert scores(enrolment, "ratings") == pytest.approx(scores(replace(enrolment, graded=None)))
    assert scores(enrolment, "words") != pytest.approx(scores(enrolment, "letters"))


@pytest.mark.parametrize("stem", [False, True])
@pytest.mark.parametrize(
    ("documents", "query"),
    [
        (["董事会成员的薪酬", "高速飞行中的机翼颤振研究"], "机翼颤振"),
        (["役員の給与について", "高速での翼のフラッター"], "フラッターとは"),
        (["เงินเดือนของกรรมการ", "ปีกเครื่องบินสั่น"], "เครื่องบิน"),
    ],
)
def test_scripts_without_spaces_are_searched(documents, query, stem):
    index = Index.of(documents, stem)
    assert index.retrieve(index.count([query]), 1).indices.tolist() == [1]
