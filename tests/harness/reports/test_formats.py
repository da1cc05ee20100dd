import csv
import html
import io
import json
import shutil
import subprocess
from pathlib import Path

import polars as pl
import pytest

import samehand

NAMES = ["<b>x</b>", "=1+1", "a|b", "50%_&", "[red]", "\\input{x}", "名前"]


@pytest.fixture(scope="module")
def rows(tmp_path_factory):
    folder = tmp_path_factory.mktemp("names")
    systems = ", ".join(f'{{ label = {json.dumps(name)}, use = "manhattan" }}' for name in NAMES)
    suite = folder / "names.toml"
    suite.write_text(
        f'[[tasks]]\nname = "[b]$#"\ndata = "synthetic:users=4"\nsystems = [{systems}]'
    )
    return samehand.run(suite, results=folder)


def test_names_stay_text_in_the_terminal_html_and_json(rows):
    for name in NAMES:
        assert name in samehand.render(rows, "table")
        assert name in html.unescape(samehand.render(rows, "html"))
    assert "<b>" not in samehand.render(rows, "html")
    assert [row["system"] for row in json.loads(samehand.render(rows, "json"))] == NAMES
    assert "\x1b" not in samehand.render(rows.with_columns(task=pl.lit("\x1b[2J")), "table")


def test_names_stay_text_in_markdown(rows):
    from markdown_it import MarkdownIt

    page = MarkdownIt().enable("table").render(samehand.render(rows, "markdown"))
    for name in NAMES:
        assert f">{html.escape(name)}<" in page


def test_no_csv_cell_is_a_formula(rows):
    read = csv.DictReader(io.StringIO(samehand.render(rows, "csv")))
    assert [row["system"] for row in read] == [name.replace("=", "'=") for name in NAMES]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles(rows):
    body = samehand.render(rows, "latex")
    document = (
        rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{body}\end{{document}}"
    )
    Path("table.tex").write_text(document)
    line = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "table.tex"]
    assert subprocess.run(line, capture_output=True).returncode == 0
    assert r"50\%\_\&" in body


def test_tables_fit_80_columns_with_every_number_whole(rows):
    long = rows.with_columns(system=pl.col("system") + "x" * 90, metrics=pl.lit("eer far frr " * 3))
    out = samehand.render(long, "table")
    assert max(map(len, out.splitlines())) <= 80
    assert out.count(f"{100 * rows['eer_high'][0]:.1f}") >= 3 * len(NAMES)


def test_the_leaderboard_ranks_within_the_same_trials_only(cli):
    samehand.compare("synthetic:users=6", "som", "ann")
    samehand.compare("synthetic:users=6", "knn")
    samehand.compare("synthetic:users=6", "knn", seed=1)
    board = samehand.leaderboard()
    first = board.filter(seed=0)
    assert first["rank"].to_list() == [1, 2, 3]
    assert first["eer"].is_sorted()
    assert board.filter(seed=1)["rank"].to_list() == [1]
    assert cli("leaderboard", "--results", "absent").code == 2
