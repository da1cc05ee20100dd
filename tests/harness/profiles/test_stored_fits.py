import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import samehand
from samehand.core import archive
from samehand.plugins import codec
from samehand.plugins.fits import Fit
from samehand.profiles import fitting, folder, settings

ARCHIVE = Path("profiles", folder.ARCHIVE)
RELEASED = Path(__file__).parents[2] / "released"
PLUGIN = """
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import samehand

def weight():
    return float(Path("weights").read_text())

@dataclass(frozen=True)
class Mine(samehand.Algorithm):
    def depends_on(self):
        return []  # its author forgot the weights

    def fit(self, enrolment, rng):
        people = enrolment.samples.pooled(enrolment.users, enrolment.profiles)
        return Means(people.vectors("timings"), {at_fit})

@dataclass
class Means:
    means: np.ndarray
    shift: float

    def score(self, probes, claims):
        gaps = np.abs(probes.vectors("timings")[:, None] - self.means[claims])
        return self.shift + {at_score} - gaps.mean(axis=2)
"""


@pytest.fixture(scope="module")
def corpus():
    return samehand.data.load("synthetic:like=cmu:users=24:sessions=3:samples=4")


@pytest.fixture
def fits(monkeypatch):
    """The algorithms that have been fitted."""
    seen, fit = [], Fit.of
    monkeypatch.setattr(Fit, "of", lambda own, people: seen.append(own) or fit(own, people))
    return seen


@pytest.fixture
def growing(monkeypatch):
    monkeypatch.setattr(fitting, "FEWEST_TO_GROW", 10)


def part(corpus, people, sessions=(0, 1)):
    return corpus.take(
        np.flatnonzero(np.isin(corpus.users, people) & np.isin(corpus.sessions, sessions))
    )


def decided(corpus, profiles="profiles", **named):
    return samehand.verify(profiles, part(corpus, range(24), [2]), **named)


def accepted(profiles, corpus):
    """The share of strangers' trials."""
    return (profiles.verify(part(corpus, range(12, 24)), "user1")["decision"] == "accept").mean()


def plugin(at_fit="0", at_score="0"):
    Path("mine.py").write_text(PLUGIN.format(at_fit=at_fit, at_score=at_score))
    Path("weights").write_text("0")
    return "./mine.py"


@pytest.mark.parametrize("system", ["recommended", "ann"])
def test_opening_fits_nothing_and_writes_nothing(corpus, system, fits):
    samehand.enrol("profiles", part(corpus, range(8)), system, far=0.1)
    fits.clear()
    before = ARCHIVE.stat().st_ino
    assert "accept" in decided(corpus)["decision"]
    assert not fits and ARCHIVE.stat().st_ino == before


def test_an_enrol_that_adds_nothing_fits_nothing(corpus, fits):
    samehand.enrol("profiles", own := part(corpus, range(8)))
    before = folder.read_fit(Path("profiles"))
    fits.clear()
    assert samehand.enrol("profiles", list_sessions=True).height == 16
    assert samehand.enrol("profiles", own).height == 8
    assert not fits and folder.read_fit(Path("profiles")) == before


def test_after_a_removal_the_fit_is_that_of_a_folder_made_without_them(corpus, growing):
    samehand.enrol("profiles", part(corpus, range(11)))
    samehand.enrol("profiles", part(corpus, [11]))
    samehand.enrol("profiles", remove="user3")
    samehand.enrol("other", part(corpus, [0, 1, *range(3, 12)]))
    assert decided(corpus).equals(decided(corpus, "other"))
    assert folder.read_fit(Path("profiles")) == folder.read_fit(Path("other"))


def test_an_upgrade_is_paid_for_once(corpus, fits, monkeypatch):
    samehand.enrol("profiles", part(corpus, range(8)))
    before = decided(corpus)
    monkeypatch.setattr(settings, "package_digest", lambda parts: "the next version")
    for refits in (True, False):
        fits.clear()
        assert decided(corpus).equals(before)
        assert bool(fits) == refits


@pytest.mark.parametrize("obstacle", [None, "mode", "link", "owner", "mount", "full"])
def test_a_released_folder_keeps_its_fit_where_it_can(obstacle, fits, monkeypatch):
    def refuse(*_):
        raise OSError("refused")

    shutil.copytree(RELEASED / "profiles" / "scaled-manhattan", "profiles")
    ARCHIVE.chmod(0o440 if obstacle == "mode" else 0o640)
    before, whole, mode = archive.read(ARCHIVE), ARCHIVE.read_bytes(), ARCHIVE.stat().st_mode
    if obstacle == "link":
        ARCHIVE.symlink_to(ARCHIVE.rename("elsewhere.zip").absolute())
    if obstacle == "owner":
        monkeypatch.setattr(os, "geteuid", lambda: ARCHIVE.stat().st_uid + 1, raising=False)
    if obstacle == "mount":
        monkeypatch.setattr(folder, "FileLock", refuse)
    if obstacle == "full":
        monkeypatch.setattr(archive, "attach", refuse)
    first = samehand.Profiles("profiles").thresholds
    fits.clear()
    assert samehand.Profiles("profiles").thresholds == first
    assert bool(fits) == bool(obstacle) == (ARCHIVE.read_bytes() == whole)
    corpus, stored = archive.read(ARCHIVE)
    assert (corpus.fingerprint, stored) == (before[0].fingerprint, before[1])
    assert ARCHIVE.stat().st_mode == mode


def _narrower(files):
    model = codec.loads(files[fitting.MODEL])
    ratios = model.models["keys"].scorer.ratios
    vars(ratios)["points"] = ratios.points[:, :2]
    return {fitting.MODEL: codec.dumps(model)}


def _with(**changes):
    return lambda files: {
        fitting.RECORD: json.dumps(json.loads(files[fitting.RECORD]) | changes).encode()
    }


@pytest.mark.parametrize("new_key", [False, True])
@pytest.mark.parametrize(
    "change",
    [
        lambda files: {fitting.MODEL: files[fitting.MODEL][:-99]},
        lambda files: {fitting.MODEL: codec.dumps([1])},
        lambda files: {fitting.RECORD: b"{"},
        _narrower,
        _with(numbers=[0] * 8),
        _with(thresholds={}),
        _with(controls=[[0] * 8] * 4),
    ],
)
def test_a_doctored_fit_is_made_anew(corpus, change, new_key):
    samehand.enrol("profiles", part(corpus, range(8)))
    before, sound = decided(corpus), folder.read_fit(Path("profiles"))
    files = sound | change(sound)
    if new_key:
        files[fitting.KEY] = samehand.Profiles("profiles")._opened.enrolled.key(files)
    archive.attach(ARCHIVE, files)
    assert decided(corpus).equals(before)
    assert folder.read_fit(Path("profiles")) == sound


def test_a_flipped_bit_in_the_model_is_mended(corpus):
    samehand.enrol("profiles", part(corpus, range(8)))
    before, content = decided(corpus), bytearray(ARCHIVE.read_bytes())
    content[content.rindex(b"NUMPY") + 130] ^= 1
    ARCHIVE.write_bytes(content)
    assert decided(corpus).equals(before)
    assert folder.read_fit(Path("profiles"))


def test_another_system_gets_its_own_threshold_and_leaves_the_folder_alone(corpus):
    samehand.enrol("profiles", part(corpus, range(8)))
    samehand.enrol("other", part(corpus, range(8)), "manhattan")
    whole = ARCHIVE.read_bytes()
    assert decided(corpus, system="manhattan").equals(decided(corpus, "other"))
    assert ARCHIVE.read_bytes() == whole


@pytest.mark.parametrize("when", ["at_fit", "at_score"])
def test_changed_weights_never_meet_the_old_threshold(corpus, when, fits):
    system = plugin(**{when: "weight()"})
    samehand.enrol("profiles", part(corpus, range(12)), system)
    held = samehand.Profiles("profiles", system)
    before = accepted(held, corpus)
    Path("weights").write_text("1000")
    assert accepted(held, corpus) == accepted(samehand.Profiles("profiles", system), corpus)
    assert accepted(held, corpus) == before < 0.1
    fits.clear()
    samehand.Profiles("profiles", system)
    assert len(fits) == 1  # the new thresholds were kept


def test_another_machines_rounding_keeps_the_threshold(corpus, fits):
    samehand.enrol("profiles", part(corpus, range(12)), system := plugin("weight()"))
    Path("weights").write_text("1e-4")
    fits.clear()
    samehand.Profiles("profiles", system)
    assert len(fits) == 1


def test_a_plugin_that_never_repeats_itself_keeps_no_threshold(corpus, caplog):
    system = plugin(at_score="np.random.default_rng().uniform(0, 1, gaps.shape[:2])")
    samehand.enrol("profiles", part(corpus, range(12)), system)
    assert "each opening sets thresholds anew" in caplog.text
    assert accepted(samehand.Profiles("profiles", system), corpus) < 0.1
    assert not folder.read_fit(Path("profiles"))
    with pytest.raises(samehand.InputError, match="different scales"):
        samehand.enrol("other", part(corpus, range(12)), plugin("np.random.uniform(0, 1e12)"))


def test_people_and_samples_are_added_without_a_fit(corpus, growing, fits):
    samehand.enrol("profiles", part(corpus, [0, *range(3, 20)]))
    before = samehand.Profiles("profiles").thresholds
    fits.clear()
    for added in (part(corpus, [2]), part(corpus, [1]), part(corpus, [2], [2]).take(np.arange(1))):
        samehand.enrol("profiles", added)
    profiles, probes = samehand.Profiles("profiles"), part(corpus, range(20), [2])
    assert not fits and profiles.thresholds == before
    assert (profiles.verify(part(corpus, [1, 2], [2]))["decision"] == "accept").mean() > 0.5
    named = profiles.identify(probes).filter(decision="identified")
    assert (named["person"] == named["user"]).mean() > 0.9
    samehand.enrol("profiles", refit=True)
    assert fits


@pytest.mark.parametrize(
    ("first", "then", "options"),
    [
        (9, 10, {}),  # a small folder
        (12, 16, {}),  # grown by a third
        (12, 13, {"far": 0.1}),
        (12, 13, {"system": "knn"}),
        (12, 13, {"refit": True}),
    ],
)
def test_otherwise_the_order_of_enrolment_leaves_no_trace(corpus, growing, first, then, options):
    samehand.enrol("profiles", part(corpus, range(first)))
    for person in range(first, then):
        samehand.enrol("profiles", part(corpus, [person]), **options)
    samehand.enrol("other", part(corpus, range(then)), **options)
    assert decided(corpus).equals(decided(corpus, "other"))


def test_a_new_kind_of_data_needs_a_whole_fit(growing, fits):
    both = samehand.data.load("synthetic:users=11:sessions=2:samples=2:modalities=mouse+visits")
    first = part(both, range(10))
    samehand.enrol("profiles", replace(first, tables={"visits": first.tables["visits"]}))
    fits.clear()
    samehand.enrol("profiles", part(both, [10]))
    assert fits


def test_open_profiles_follow_their_folder(corpus, fits, monkeypatch):
    samehand.enrol("profiles", part(corpus, range(8)))
    profiles, own = samehand.Profiles("profiles"), part(corpus, [2], [2])
    assert "accept" in profiles.verify(own)["decision"]
    samehand.enrol("profiles", remove="user3")
    fits.clear()
    monkeypatch.chdir("profiles")
    with ThreadPoolExecutor(4) as pool:
        for rows in pool.map(profiles.verify, [own] * 8):
            assert set(rows["decision", "reason"].rows()) == {("reject", "not enrolled")}
    assert "user3" not in profiles.identify(own)["person"]
    assert "user3" not in profiles.people and not fits
    Path(folder.ARCHIVE).unlink()
    for _ in range(2):
        with pytest.raises(samehand.InputError, match="holds no profiles"):
            profiles.verify(own)
