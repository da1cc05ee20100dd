import csv
import html
import io
import json
import shutil
import subprocess
from pathlib import Path

import polars as pl
import pytest
from rich.cells import cell_len

import samehand


@pytest.fixture(scope="module")
def rows(named_results):
    return samehand.leaderboard(results=named_results)


def test_names_stay_text_in_the_terminal_html_and_json(rows, names):
    for name in names:
        assert name in samehand.render(rows, "table")
        assert name in html.unescape(samehand.render(rows, "html"))
    assert "<b>" not in samehand.render(rows, "html")
    assert {row["system"] for row in json.loads(samehand.render(rows, "json"))} == set(names)
    assert "\x1b" not in samehand.render(rows.with_columns(task=pl.lit("\x1b[2J")), "table")


def test_names_stay_text_in_markdown(rows, names):
    from markdown_it import MarkdownIt

    page = MarkdownIt().enable("table").render(samehand.render(rows, "markdown"))
    for name in names:
        assert f">{html.escape(name)}<" in page


def test_no_csv_cell_is_a_formula(rows, names):
    read = csv.DictReader(io.StringIO(samehand.render(rows, "csv")))
    assert {row["system"] for row in read} == {name.replace("=", "'=") for name in names}


MANY = ("eer", "far", "frr", "origin", "auc", "rank1", "user_eer", "abstained", "pool_2")


def widened(rows):
    metrics = pl.lit(" ".join(MANY))
    return rows.with_columns(system=pl.col("system") + "x" * 90, metrics=metrics)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles_and_stays_on_the_page(rows):
    long = pl.concat([rows.with_columns(system=pl.col("system") + str(n)) for n in range(9)])
    many = [rows.head(1).with_columns(task=pl.lit(f"task {n}")) for n in range(70)]
    body = "".join(samehand.render(f, "latex") for f in (widened(rows), long, pl.concat(many)))
    Path("table.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{body}\end{{document}}"
    )
    line = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "-draftmode", "table.tex"]
    done = subprocess.run(line, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0
    assert "Overfull" not in done.stdout
    assert "Float too large" not in done.stdout
    assert r"50\%\_\&" in body


def test_tables_fit_80_columns_with_every_number_whole(rows):
    out = samehand.render(widened(rows), "table")
    assert max(map(cell_len, out.splitlines())) <= 80
    for name in ("eer", "origin", "user_eer"):
        assert out.count(f"–{100 * rows[f'{name}_high'][0]:.1f}") >= len(rows)


@pytest.mark.parametrize(
    "name", ["scaled-manhattan", "打鍵" * 20, "sklearn.svm.OneClassSVM:nu=0.1"]
)
def test_the_usual_table_is_one_block_and_loses_nothing(keep_with_gap, name):
    usual = {"metrics": "eer far frr origin auc user_eer", "unused": "visits"}
    keep_with_gap(2, system="recommended", uses="keys, pointer", **usual)
    keep_with_gap(1, system=name, uses="pointer", **usual)
    rows = samehand.leaderboard()
    out = samehand.render(rows)
    assert sum(line.startswith("─") for line in out.splitlines()) == 1
    assert max(map(cell_len, out.splitlines())) <= 80
    gap, low, high = (100 * rows[f"difference{end}"][1] for end in ("", "_low", "_high"))
    text = " ".join(out.split())
    assert f"+{gap:.1f} ({low:#.3g} to {high:#.3g})." in text
    assert "Data used: keys, pointer (recommended); pointer (" in text
    assert "EER vs best:" not in samehand.render(rows, width=160)
