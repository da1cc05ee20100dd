"""Every plugin, reader and verb at a small size, then with 10 and 100 times the people or samples.

Each case records its CPU seconds and peak memory, as Linux counts them. It is stopped after CAP CPU
seconds, and skipped if the smaller sizes predict that. SAMEHAND_BENCH_CAP sets the cap.
"""

import ctypes
import os
import re
import resource
import secrets
import signal
import subprocess
import sys
import time
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
import pytest

import samehand
from samehand import Algorithm, Attack, NotApplicable, Protocol, View, Voter
from samehand.evaluation import sources
from samehand.evaluation.jobs import one_thread
from samehand.evaluation.loop import evaluate
from samehand.plugins import registry
from samehand.plugins.workspace import Workspace

CAP = int(os.environ.get("SAMEHAND_BENCH_CAP", "30"))
SEED = secrets.randbelow(10**6)
SECONDS, TEMPLATES = {}, {}


class Size(NamedTuple):
    axis: str
    factor: int

    def __str__(self):
        return f"{self.factor}x {self.axis}".strip()

    def spell(self, template):
        people, samples = (self.factor if self.axis == a else 1 for a in ("people", "samples"))
        return template.format(people=20 * people, samples=2 * samples, clicks=50 * samples)


SMALL = Size("", 1)
SIZES = [SMALL] + [Size(axis, factor) for axis in ("people", "samples") for factor in (10, 100)]
pytestmark = [
    pytest.mark.parametrize("size", SIZES, ids=str),
    pytest.mark.skipif(sys.platform != "linux", reason="it reads memory from /proc"),
]

EVENTS = "synthetic:users={people}:sessions=3:samples={samples}"
PASSWORDS = EVENTS + ":like=cmu"
FEATURES = "{people} {samples}"
PHONES = EVENTS + ":like=phone"
PHONE_PASSWORDS = EVENTS + ":like=mobikey-easy"
SEARCHES = "synthetic-search:profiles={people}:history={samples}"
# The public corpora have one size each, so their stand-ins are timed.
DATASETS = [
    EVENTS,
    PHONES,
    PHONE_PASSWORDS,
    *(f"{EVENTS}:like={like}" for like in ("cmu", "aalto", "bbmas", "sapimouse", "touch-snake")),
    *(f"synthetic:users={{people}}:like={like}" for like in ("balabit", "kmt", "sea")),
    "synthetic-study:users={people}",
    "synthetic-portal:users={people}:clicks={clicks}",
    "thesis-study:users={people}",
    SEARCHES,
]
VOTERS = registry.names(Voter)
SPECS = {
    "checked": "checked:of=knn",
    "estimator": "estimator:path=sklearn.naive_bayes.GaussianNB",
    "fixed-training": "fixed-training:enrol=2:probe=2",
    "random-halves": "random-halves:size=2",
    "tuned": "tuned:of=(knn:k=1,3)",
    "typenet": "typenet:steps=20",
}
COMMANDS = {
    "compare": "compare data knn",
    "run": "run suite.toml",
    "check": "check suite.toml --update",
    "leaderboard": "leaderboard",
    "report": "report",
    "info": "data info data",
    "export": "data export data lists-{seed}",
    "generate": "data generate {spec} data-{seed}",
    "conform": "conform knn data",
    "enrol": "enrol profiles-{seed} data --system knn",
    "verify": "verify profiles data",
    "identify": "identify profiles data",
}
OPTIONS = {
    "none": {},
    "by": {"by": "session"},
    "repeats": {"repeats": 5},
    "far": {"far": 0.01},
    "errors": {"errors": "errors.csv"},
    "scores": {"scores": "scores.csv"},
}
# A process starts with its parent's peak memory, so a small one stands between.
MEASURED = """import resource, subprocess, sys
done = subprocess.run([sys.executable, "-m", "samehand", *sys.argv[1:]], capture_output=True)
print(done.returncode, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""


class Finished(NamedTuple):
    code: int
    kilobytes: int


def command(*words):
    cap = CAP if signal.getitimer(signal.ITIMER_PROF)[0] else 300  # an untimed call may compile
    limit = f"import resource; resource.setrlimit(resource.RLIMIT_CPU, ({cap}, {cap}))\n"
    line = [sys.executable, "-c", limit + MEASURED, *map(str, words)]
    return Finished(*map(int, subprocess.check_output(line).split()))


def cpu_seconds():
    return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def kilobytes(field):
    return int(re.search(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[1])


@pytest.fixture
def timed(request, size):
    """Times one call on a new seed, so nothing is reused. An untimed call imports and compiles."""
    others = [str(value) for value in request.node.callspec.params.values() if value is not size]
    group = " ".join([request.node.originalname.removeprefix("test_"), *others])
    known = SECONDS.setdefault(group, {})
    small, medium = known.get(SMALL, 0), known.get(Size(size.axis, 10), 0)
    if size.factor == 100 and medium + 10 * (medium - small) > CAP:
        pytest.skip(f"would take over {CAP} s")

    def stop(*_):
        known[size] = np.inf
        kept = request.config._benchmarksession.benchmarks  # one with no time breaks its reports
        kept[:] = [each for each in kept if each.name != request.node.name]
        pytest.skip(f"{group}, {size}: stopped after {CAP} s")

    def run(work):
        benchmark, seed = request.getfixturevalue("benchmark"), secrets.randbelow(10**6)
        benchmark.group = group
        if size == SMALL:
            work(seed + 1)
        ctypes.CDLL(None).malloc_trim(0)  # or the work would reuse what is free, unseen
        Path("/proc/self/clear_refs").write_text("5")  # forgets the peak so far
        held, start = kilobytes("VmRSS"), cpu_seconds()
        signal.signal(signal.SIGPROF, stop)
        signal.setitimer(signal.ITIMER_PROF, CAP)
        try:
            found = benchmark.pedantic(work, [seed])
        except SystemError:  # numba's word for an exception from a signal
            if known.get(size) == np.inf:
                stop()
            raise
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
        known[size] = seconds = cpu_seconds() - start
        whole = isinstance(found, Finished)
        if whole and seconds >= CAP:
            stop()
        peak = found.kilobytes if whole else max(kilobytes("VmHWM") - held, 0)
        benchmark.extra_info.update(
            size=str(size), data_seed=SEED, seed=seed, cpu=seconds, megabytes=peak / 1024
        )
        print(f" {seconds:.3f} s, {peak / 1024:.0f} MB ", end="")  # seen with -s, as it goes
        return found

    return run


def load(template, size, seed=SEED):
    if template == SEARCHES and size.factor == 100:
        pytest.skip("past the generator's limit")
    data = features(size, seed) if template == FEATURES else size.spell(template)
    return samehand.data.load(data, seed=seed)


def features(size, seed=SEED):
    """Three sessions of 20 numbers a sample."""
    people, samples = map(int, size.spell(FEATURES).split())
    user, session, _ = np.indices((people, 3, samples)).reshape(3, -1)
    rng = np.random.default_rng(seed)
    values = rng.normal(rng.normal(size=(people, 20))[user])
    return pl.DataFrame(values).with_columns(user=user, session=session)


@cache
def prepared(template, size):
    """Each case computes its features anew, and is charged for them."""
    return load(template, size)


def fitting(name, work, size):
    """The first kind of data that the work applies to."""
    for template in (EVENTS, PASSWORDS, SEARCHES, PHONES, PHONE_PASSWORDS, FEATURES):
        if name not in TEMPLATES:
            with suppress(NotApplicable):
                work(prepared(template, SMALL))
                TEMPLATES[name] = template
    return prepared(TEMPLATES[name], size)


@pytest.mark.parametrize("name", sorted({*registry.names(Algorithm)} - {"outside"}) + VOTERS)
def test_system(timed, size, name):
    spec = SPECS.get(name, name)

    def first_fold(corpus, seed=SEED):
        """Fits everyone, and scores each later sample against every profile."""
        fold = registry.create(Protocol, "default").folds(corpus, np.random.default_rng(seed))[0]
        with one_thread():
            return evaluate(corpus, fold, registry.create(Algorithm, spec), seed)

    corpus = fitting(spec, first_fold, size)
    assert timed(lambda seed: first_fold(corpus, seed)).trials


@pytest.mark.parametrize("name", registry.names(View))
def test_view(timed, size, name):
    def compute(corpus):
        return Workspace.of(corpus).view(name)

    corpus = fitting(f"view {name}", compute, size)
    assert timed(lambda seed: compute(corpus)).values.size


@pytest.mark.parametrize("name", registry.names(Protocol))
def test_protocol(timed, size, name):
    def folds(corpus, seed=SEED):
        protocol = registry.create(Protocol, SPECS.get(name, name)).resolve(corpus)
        return protocol.folds(corpus, np.random.default_rng(seed))

    if name.startswith(("cmu", "aalto", "sapimouse", "listed")):
        pytest.skip("it is for one corpus, of one size")
    corpus = fitting(f"protocol {name}", folds, size)
    assert timed(lambda seed: folds(corpus, seed))


@pytest.mark.parametrize("name", registry.names(Attack))
def test_attack(timed, size, name):
    corpus = prepared(PASSWORDS, size)
    rows = timed(lambda seed: samehand.compare(corpus, "manhattan", attack=name, seed=seed))
    assert set(rows["status"]) == {"ok"}


@pytest.mark.parametrize("name", OPTIONS)
def test_option(timed, size, name):
    frame = features(size)
    rows = timed(lambda seed: samehand.compare(frame, "manhattan", seed=seed, **OPTIONS[name]))
    assert set(rows["status"]) == {"ok"}


@pytest.mark.parametrize("kind", ["scores", "embeddings"])
def test_outside(timed, size, kind):
    if kind == "scores" and size == Size("people", 100):
        pytest.skip("writing its file takes too long")
    corpus, rng = prepared(FEATURES, size), np.random.default_rng(SEED)
    lists = samehand.data.export(corpus, "lists")
    rows = pl.read_csv(lists / ("trials.csv" if kind == "scores" else "data/features.csv"))
    rows.with_columns(score=rng.normal(size=rows.height)).write_csv("mine.csv")
    found = timed(
        lambda seed: samehand.compare(corpus, f"outside:{kind}=mine.csv", results=f"{seed}")
    )
    assert set(found["status"]) == {"ok"}


@pytest.mark.parametrize("template", DATASETS)
def test_dataset(timed, size, template):
    if size != SMALL and size.spell(template) == SMALL.spell(template):
        pytest.skip("its number of samples is fixed")
    assert len(timed(lambda seed: load(template, size, seed)).people) > 1


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    @cache
    def folder(size, format="csv"):
        path = tmp_path_factory.mktemp("data")
        return samehand.data.generate(size.spell(EVENTS), path, format=format, seed=SEED)

    return folder


@pytest.mark.parametrize("format", ["csv", "csv.gz", "parquet", "jsonl", "xlsx"])
def test_reader(timed, size, written, format):
    if size.factor > {"xlsx": 1, "jsonl": 10, "csv.gz": 10}.get(format, 100):
        pytest.skip("writing its files takes too long")
    (source,) = sources.resolve(written(size, format))
    assert timed(source.load).samples.height == 120 * size.factor


def test_score(timed, size):
    people, samples = map(int, size.spell("{people} {samples}").split())
    rng, count = np.random.default_rng(SEED), 1000 * people * samples
    claim, owner = rng.integers(people, size=(2, count))
    owner[::10] = claim[::10]
    trials = {"claim": claim, "user": owner, "score": rng.normal(2 * (claim == owner))}
    pl.DataFrame(trials).write_csv("scores.csv")
    assert timed(lambda seed: command("score", "scores.csv", "--seed", seed)).code == 0


@pytest.mark.parametrize("verb", COMMANDS)
def test_command(timed, size, written, verb):
    Path("data").symlink_to(written(size))
    Path("suite.toml").write_text('[[tasks]]\nname = "t"\ndata = "./data"\nsystems = ["knn"]')
    if verb in ("leaderboard", "report"):
        samehand.run("suite.toml")
    if verb in ("verify", "identify"):
        samehand.enrol("profiles", "data", "knn")

    def call(seed):
        stores = verb in ("compare", "run", "check")
        words = COMMANDS[verb].format(seed=seed, spec=size.spell(EVENTS)).split()
        return command(*words, *["--seed", seed] * stores)

    assert timed(call).code in ((0, 1) if verb in ("verify", "identify") else (0,))


@pytest.mark.parametrize("verb", ["verify", "identify"])
@pytest.mark.parametrize("system", ["knn", "recommended"])
def test_ten_decisions(timed, size, system, verb):
    if system == "recommended" and size != SMALL:
        pytest.skip(f"enrolling would take over {CAP} s")
    corpus = prepared(EVENTS, size)
    samehand.enrol("profiles", corpus, system)
    decide, one = getattr(samehand.Profiles("profiles"), verb), corpus.take(np.array([0]))
    labels = {"user": pl.lit(corpus.people[0]), "session": 1}
    frames = {name: one.tables[name].with_columns(**labels) for name in ("keys", "pointer")}
    assert timed(lambda seed: [decide(frames) for _ in range(10)])[0].height == 1
