"""A profile folder keeps the other people whom its models learn from."""

import io
import shutil
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import polars as pl
import pytest

import samehand
from samehand.algorithms.keys import free_text
from samehand.core import archive
from samehand.errors import InputError
from samehand.plugins.fits import Fit
from samehand.profiles import fitting, folder

PROFILES = Path("profiles")
TYPISTS = "synthetic:like=aalto:sessions=1:samples=3"
OTHERS = f"{TYPISTS}:users=6:seed=1"


def table(seed, people=6, prefix="u"):
    rng, user = np.random.default_rng(seed), np.repeat(np.arange(people), 4)
    x = rng.normal(size=(people, 4))[user] + rng.normal(size=(len(user), 4))
    labels = {"user": [f"{prefix}{u}" for u in user], "session": f"{prefix}-day"}
    return pl.DataFrame(labels | {f"f{i}": column for i, column in enumerate(x.T)})


def enrol(data=None, **options):
    return samehand.enrol(PROFILES, data, checks=False, **options)


def scores(profiles=PROFILES):
    return samehand.verify(profiles, table(9), "u1")["score", "threshold"].rows()


def kept():
    return archive.unpacked(folder.read_background(PROFILES))[0]


@pytest.fixture
def backgrounds(monkeypatch):
    """The number of background people in each fit."""
    seen, fit = [], Fit.of

    def spy(algorithm, people):
        seen.append(people.background.profiles if people.background else 0)
        return fit(algorithm, people)

    monkeypatch.setattr(Fit, "of", spy)
    return seen


def test_it_is_kept_changed_and_dropped(cli, backgrounds):
    table(1, 5, "other").write_csv("others.csv")
    enrol(table(0), system="manhattan", background="others.csv")
    Path("others.csv").unlink()
    enrol(table(2, 1, "new"))
    enrol(remove="u0")
    assert set(backgrounds) == {5}
    backgrounds.clear()
    table(3, 7, "more").write_csv("more.csv")
    assert cli("enrol", PROFILES, "--background", "more.csv").code == 0
    assert set(backgrounds) == {7}
    backgrounds.clear()
    assert cli("enrol", PROFILES, "--no-background").code == 0
    assert set(backgrounds) == {0} and not folder.read_background(PROFILES)


def test_a_copy_of_the_folder_fits_alike_and_opening_leaves_it_unread(monkeypatch):
    enrol(table(0, 3), background=table(1, 5, "other"))
    before = scores()
    shutil.copytree(PROFILES, "copy")
    archive.attach(Path("copy", folder.ARCHIVE), {})  # as after an upgrade
    assert scores("copy") == before
    assert folder.read_background(Path("copy")) == folder.read_background(PROFILES)
    monkeypatch.setattr(folder, "read_background", None)
    assert scores() == scores("copy") == before
    enrol(background=False)
    assert scores() != before


def test_nobody_is_on_both_sides():
    others = table(1, 5, "Other")
    enrol(table(0), system="manhattan", background=others)
    with ZipFile(io.BytesIO(folder.read_background(PROFILES))) as held:
        texts = held.read(archive.DESCRIPTION).decode() + kept().samples.write_csv()
    assert "other" not in texts.lower()
    with pytest.raises(InputError, match=r"1 person \(other0\)"):
        enrol(table(2, 1, "other"))
    with pytest.raises(InputError, match="copies"):
        enrol(others.head(4).with_columns(user=pl.lit("alias")), different_people=True)
    with pytest.raises(InputError, match=r"2 people \(u0, u1\)"):
        enrol(background=table(3, 2))
    assert len(enrol(table(2, 1, "other"), different_people=True)) == 7
    assert len(enrol(table(4, 1, "new"), background=others)) == 8
    with pytest.raises(InputError, match=r"1 person \(other1\)"):
        enrol(table(5, 2, "other"))


def test_a_bad_background_changes_nothing():
    enrol(table(0), system="manhattan")
    before = (PROFILES / folder.ARCHIVE).read_bytes()
    for bad, message in (OTHERS, "nothing to learn from"), ("aalto", "in the background"):
        with pytest.raises(InputError, match=message):
            enrol(background=bad)
    assert (PROFILES / folder.ARCHIVE).read_bytes() == before


def test_a_damaged_background_stops_no_erasure():
    enrol(table(0), system="manhattan", background=table(1, 5, "other"))
    file = PROFILES / folder.ARCHIVE
    file.write_bytes(file.read_bytes().replace(b'"salt"', b'"sal_"'))
    assert "u0" not in enrol(remove="u0")["user"]
    with pytest.raises(InputError, match="--no-background"):
        scores()
    enrol(background=table(1, 5, "other"))
    assert scores()


def test_a_masked_folder_masks_it_and_shares_the_model_of_compare(monkeypatch):
    system, data = "free-text:steps=1", samehand.data.load(f"{TYPISTS}:users=3")
    given = {"background": OTHERS, "different_people": True}
    samehand.compare(f"{TYPISTS}:users=4", system, keys="masked", jobs=1, **given)
    enrol(data, system="manhattan:view=keyboard", keys="real", **given)
    assert "e" in kept().tables["keys"]["key"]
    monkeypatch.setattr(free_text, "trained", None)
    enrol(system=system, keys="masked")
    assert (kept().tables["keys"]["key"].str.len_chars() > 1).all()
    samehand.enrol("another", data, system, checks=False, **given)


def test_a_newcomer_to_a_large_folder_needs_no_fit(monkeypatch, backgrounds):
    monkeypatch.setattr(fitting, "FEWEST_TO_GROW", 10)
    enrol(table(0, 30), background=table(1, 5, "other"))
    backgrounds.clear()
    enrol(table(2, 1, "new"))
    assert not backgrounds


def test_thresholds_are_set_with_the_kind_of_model_that_decides(monkeypatch):
    def calls(name):
        seen, real = [], getattr(free_text, name)
        monkeypatch.setattr(free_text, name, lambda *given: seen.append(given) or real(*given))
        return seen

    given = {"system": "free-text:steps=1", "background": OTHERS}
    adapted, shared = calls("adapted"), calls("widened")
    enrol(f"{TYPISTS}:users=7", **given)  # the background has typed more than any five of them
    assert not shared
    monkeypatch.setattr(free_text, "PEOPLE_TO_ADAPT", 4)
    monkeypatch.setattr(free_text, "KEYS_TO_ADAPT", 1)
    samehand.enrol("another", f"{TYPISTS}:users=4", checks=False, **given)
    assert len(adapted) == 6  # on held-out samples, without each stranger, and on all
