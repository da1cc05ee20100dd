import json

import pytest

import samehand
from samehand.evaluation.results import from_frame
from samehand.reports import ranking
from samehand.reports.results import result_tables


def leaderboard_tables(frame):
    return ranking.leaderboard_tables(from_frame(frame))


def texts(table):
    return [[cell.text for cell in row] for row in table.rows]


def test_the_leaderboard_ranks_within_the_same_trials_only(cli):
    samehand.compare("synthetic:users=6", "som", "ann")
    samehand.compare("synthetic:users=6", "knn")
    samehand.compare("synthetic:users=6", "knn", seed=1)
    board = samehand.leaderboard()
    first = board.filter(seed=0)
    assert first["rank"].to_list() == [1, 2, 3]
    assert first["eer"].is_sorted()
    assert board.filter(seed=1)["rank"].to_list() == [1]
    assert leaderboard_tables(board)[0].headers[:2] == ["seed", "system"]
    assert cli("leaderboard", "--results", "absent").code == 2


def test_rows_that_asked_for_other_metrics_are_ranked_by_one(keep_with_gap):
    keep_with_gap(1, system="worse", metrics="auc")
    keep_with_gap(3, system="better", metrics="eer")
    [table] = leaderboard_tables(samehand.leaderboard())
    assert [row[0] for row in texts(table)] == ["better", "worse *"]


def test_a_sweep_is_one_table_of_what_varies(keep_with_gap):
    for size in (100, 5, 20):
        for gap, system in ((3, "a"), (1, "b")):
            keep_with_gap(gap, system=system, protocol=f"halves:repeats=9:size={size}")
    board = samehand.leaderboard()
    [table] = result_tables(board)
    assert table.title == "t · protocol halves:repeats=9"
    assert table.headers == ["size", "a", "b"]
    assert [(row[0], row[2][-1]) for row in texts(table)] == [("5", "*"), ("20", "*"), ("100", "*")]
    assert leaderboard_tables(board)[0].headers == [
        "size",
        "system",
        "EER %",
        "EER vs best",
        "seconds",
    ]


def test_published_figures_stand_beside_their_row_or_under_the_rest(keep_with_gap):
    figures = [
        {"system": "b", "metric": "eer", "value": 0.096, "source": "One"},
        {"metric": "auc", "value": 0.92, "source": "Two", "note": "Another protocol."},
    ]
    for gap, system in ((3, "a"), (1, "b")):
        keep_with_gap(gap, system=system, published=json.dumps(figures))
    [table] = result_tables(samehand.leaderboard())
    assert table.headers == ["system", "EER %", "published [1]", "AUC", "EER vs best"]
    assert [row[2] for row in texts(table)] == ["", "9.6", ""]
    assert texts(table)[-1] == ["published [2]", "", "", "0.92", ""]
    assert table.notes[-2:] == ["[1] One.", "[2] Two. Another protocol."]


def test_tasks_of_one_name_stay_apart_and_share_their_notes(cli, keep_with_gap):
    note = "A long remark on how this corpus was cleaned before anything was measured."
    keep_with_gap(1, suite="first", notes=note)
    keep_with_gap(2, suite="second", notes=f"{note}\nThis flatters.")
    out = cli("leaderboard").out
    assert [out.count(text) for text in (note, "second/t", "This flatters.")] == [1, 1, 1]
    assert "notes under first/t" in out
    assert cli("leaderboard", "--format", "latex").out.count(note) == 2


def test_one_protocols_caveat_is_not_carried_to_another_task(cli, keep_with_gap):
    note = "A long remark on how this corpus was cleaned before anything was measured."
    keep_with_gap(1, task="a", notes=f"{note}\nThe impostors are enrolled.")
    keep_with_gap(2, task="b", notes=note)
    out = cli("leaderboard").out
    assert (out.count(note), "notes under" in out) == (2, False)


def test_a_voter_is_charged_once_for_each_fit_that_it_shares(people, plugin_file):
    slow = plugin_file(prelude="import time", on_fit="time.sleep(0.1)")
    systems = [f"{voter}:members=({slow})+({slow})" for voter in ("majority", "sum")]
    data = people().head(96)
    alone = samehand.compare(data, systems[1], jobs=1)["seconds"][0]
    shared = samehand.compare(data, *systems, jobs=1, results="other")["seconds"][1]
    assert min(alone, shared) >= 0.4  # two folds, each fitted on part and then on all
    assert shared < 1.5 * alone


def test_entering_few_tasks_earns_few_points(keep_with_gap):
    for task in "vwxyz":
        keep_with_gap(2, task=task, protocol=task, system="steady")
        keep_with_gap(1, task=task, protocol=task, system="weak")
    for task, system in (("v", "choosy"), ("w", "choosy"), ("x", "once")):
        keep_with_gap(3, task=task, protocol=task, system=system)
    keep_with_gap(3, task="v", system="generated", synthetic=True)
    *_, overall, synthetic = leaderboard_tables(samehand.leaderboard())
    assert texts(overall) == [
        ["steady", "3.50", "5 of 5", "2", "70"],
        ["choosy", "2.00", "2 of 5", "2", "100"],
        ["weak", "0.00", "5 of 5", "0", "0"],
    ]
    assert "1 of 4 systems" in overall.notes[-1]
    assert synthetic.title.endswith("SYNTHETIC")


def test_the_same_data_and_protocol_count_once(keep_with_gap):
    for task, fingerprint, gaps in (("a", "1", (2, 1)), ("moved", "1", (2, 1)), ("b", "2", (1, 2))):
        for system, gap in zip("xy", gaps, strict=True):
            keep_with_gap(gap, task=task, data=task, fingerprint=fingerprint, system=system)
    assert texts(leaderboard_tables(samehand.leaderboard())[-1]) == [
        ["x", "1.00", "2 of 2", "1", "50"],
        ["y", "1.00", "2 of 2", "1", "50"],
    ]


def test_decimal_points_and_intervals_stand_in_line(cli, keep_with_gap):
    keep_with_gap(1, system="a")
    keep_with_gap(4, system="b")
    lines = [line for line in cli("leaderboard").out.splitlines() if "–" in line]
    assert len(lines) == 2
    assert len({(line.index("."), line.index("–")) for line in lines}) == 1


@pytest.mark.parametrize("format", ["table", "markdown", "latex"])
def test_a_caveat_stays_with_its_protocol(keep_with_gap, cli, format):
    caveat = "The split is optimistically biased. Record a second session."
    caveat += "\nSo are the impostors optimistically biased."
    keep_with_gap(1, task="a", protocol="easy", notes=caveat)
    keep_with_gap(1, task="b", protocol="easy", notes=caveat)
    keep_with_gap(1, task="b", protocol="fair")
    text = " ".join(cli("leaderboard", "--format", format).out.split())
    assert "apply here too" not in text
    text = text.replace("\\", "")  # Markdown's escapes
    assert "impostors optimistically biased. (Protocol easy only.)" in text
    kept = (
        "is optimistically biased." if format == "latex" else "session."
    )  # a paper's reader needs no advice
    assert f"{kept} (Protocol easy only.)" in text


def test_a_task_whose_systems_were_all_refused_says_why(keep_with_gap, cli):
    keep_with_gap(1, task="none", status="refused", error="No keys.")
    reason = "none: Not ranked, as it was refused (No keys): s."
    assert reason in cli("leaderboard").err
    keep_with_gap(1)
    for words in ("leaderboard none", "leaderboard --task none", "report --task none"):
        done = cli(*words.split())
        assert done.code == 2 and reason in done.err
    both = cli("leaderboard", "--task", "none", "--task", "t")
    assert both.code == 0 and reason in both.err
