"""Each row says which kinds of data its system read."""

from dataclasses import dataclass

import numpy as np
import pytest

import samehand

DATA = "synthetic:users=5"


@dataclass(frozen=True)
class Reads(samehand.Algorithm):
    fitting: str = ""
    scoring: str = ""

    def fit(self, enrolment, rng):
        tables = enrolment.samples.recordings.tables
        assert "keys" in tables and "pointer" in sorted(tables)
        tables.get(self.fitting)
        return self

    def score(self, probes, claims):
        probes.recordings.tables.get(self.scoring)
        return np.zeros((len(probes), len(claims)))


class Apart(Reads):
    def fit(self, enrolment, rng):
        enrolment.samples.apart().recordings.table(self.fitting)
        return self


class Outside(Reads):
    also_uses = ("outside scores",)


@dataclass(frozen=True)
class Wrapper(samehand.Algorithm):
    of: samehand.Algorithm

    def fit(self, enrolment, rng):
        enrolment.fit(self.of)
        return Reads()


@pytest.mark.parametrize("jobs", [1, 2])
def test_uses_are_measured_through_shared_views_and_fits(jobs):
    expected = {
        "knn:view=mouse": "pointer",
        "manhattan:view=mouse": "pointer",
        "manhattan:view=keyboard": "keys",
        "sum:members=(knn:view=mouse)+markov": "pointer, visits",
        Reads(): "",
        Reads(fitting="keys"): "keys",
        Reads(scoring="visits"): "visits",
        Apart(fitting="pointer"): "pointer",
        Wrapper(Reads(fitting="keys")): "keys",
        Wrapper(Outside()): "outside scores",
    }
    for _ in ("computed", "reused"):
        rows = samehand.compare(DATA, *expected, jobs=jobs)
        assert rows["uses"].to_list() == list(expected.values())
    assert rows["unused"][0] == "browser, keys, visits"


def test_a_view_that_refuses_the_data_is_no_use_of_it():
    @dataclass(frozen=True)
    class Refusing(samehand.View):
        def compute(self, recordings):
            raise samehand.NotApplicable(f"{recordings.table('keys').height} keys are too few")

    class Tries(Reads):
        def fit(self, enrolment, rng):
            with pytest.raises(samehand.NotApplicable):
                enrolment.samples.vectors(Refusing())
            return self

    assert samehand.compare(DATA, Tries(scoring="pointer"))["uses"][0] == "pointer"


def test_tables_say_so_only_when_it_matters(cli):
    alike = cli("compare", DATA, "knn:view=mouse", "manhattan:view=mouse", "--format", "markdown")
    assert "Data used: pointer. Not used: browser, keys, visits." in alike.out
    assert "uses" not in alike.out
    cli("compare", DATA, "markov")
    lines = cli("leaderboard", "--format", "markdown").out.splitlines()
    assert any("| uses" in line for line in lines)
    assert any("markov" in line and "| visits" in line for line in lines)
    whole = samehand.render(samehand.compare("synthetic:like=cmu:users=4", "manhattan", "knn"))
    assert "uses" not in whole and "Data used" not in whole
