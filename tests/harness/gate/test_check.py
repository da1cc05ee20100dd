import json
from pathlib import Path
from xml.etree import ElementTree

import pytest

import samehand

SUITE = '[[tasks]]\nname = "t"\ndata = "synthetic:users=6"\nsystems = ["./mine.py", "knn"]\n'
BASELINE = Path("results/gate.baseline.json")


@pytest.fixture(autouse=True)
def project(cli, plugin_file):
    plugin_file()
    Path("gate.toml").write_text(SUITE)
    assert cli("check", "gate.toml", "--update").code == 0


def edit_baseline(change):
    content = json.loads(BASELINE.read_text())
    change(content["rows"])
    BASELINE.write_text(json.dumps(content))


def test_it_holds_with_other_jobs_and_from_another_folder(cli, monkeypatch):
    assert cli("check", "gate.toml", "--jobs", 3, "--results", "fresh").code == 0
    monkeypatch.chdir("results")
    samehand.assert_holds("../gate.toml", baseline=BASELINE.name)


@pytest.mark.parametrize(
    "fault", [{"score": "distance"}, {"score": "distance * np.nan"}, {"on_fit": "1 / 0"}]
)
def test_a_worse_algorithm_exits_1(cli, plugin_file, fault):
    plugin_file(**fault)
    result = cli("check", "gate.toml", "--junit", "out/junit.xml", "--summary", "summary.md")
    assert result.code == 1
    failed = ElementTree.parse("out/junit.xml").findall(".//testcase[failure]")
    assert {case.get("name").split()[0] for case in failed} == {"./mine.py"}
    assert "regressed" in result.out
    assert "regressed" in Path("summary.md").read_text()
    with pytest.raises(AssertionError, match="regressed"):
        samehand.assert_holds("gate.toml")


def test_tolerances_and_limits(cli):
    edit_baseline(lambda rows: rows[1]["metrics"].update(eer=rows[1]["metrics"]["eer"] - 0.03))
    [moved] = samehand.check("gate.toml").filter(verdict="regressed").to_dicts()
    assert (moved["system"], moved["metric"], moved["change"]) == (
        "knn",
        "eer",
        pytest.approx(0.03),
    )
    Path("gate.toml").write_text(SUITE + "tolerances = { eer = 0.04 }")
    assert cli("check", "gate.toml").code == 0
    Path("gate.toml").write_text(
        SUITE + "tolerances = { eer = 0.04 }\nlimits = { knn = { auc = 1 } }"
    )
    result = cli("check", "gate.toml")
    assert result.code == 1
    assert "past its limit" in result.out


@pytest.mark.parametrize(
    "change",
    [
        lambda rows: rows.pop(),
        lambda rows: rows.append({**rows[0], "system": "gone"}),
        lambda rows: rows[0].update(fingerprint="0"),
        lambda rows: rows[0].update(synthetic=False),
        lambda rows: rows[0]["metrics"].update(eer=float("nan")),
        lambda rows: rows[0]["metrics"].clear(),
        lambda rows: rows[0].clear(),
    ],
)
def test_what_cannot_be_compared_exits_2(cli, change):
    edit_baseline(change)
    assert cli("check", "gate.toml").code == 2


def test_other_data_no_baseline_and_stand_ins_exit_2(cli):
    assert cli("check", "gate.toml", "--seed", 1).code == 2
    assert cli("check", "gate.toml", "--baseline", "absent.json").code == 2
    assert cli("check", "published", "--update").code == 2


def test_a_failed_run_never_becomes_the_baseline(cli, plugin_file):
    before = BASELINE.read_text()
    plugin_file(on_fit="1 / 0")
    assert cli("check", "gate.toml", "--update").code == 2
    assert cli("check", "gate.toml", "--update", "--system", "knn").code == 0
    assert BASELINE.read_text() == before
