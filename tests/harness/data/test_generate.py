import zipfile
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import samehand
from samehand.cli.main import execute
from samehand.evaluation.sources import resolve

SMALL = "synthetic:users=4:sessions=2:samples=2"


@dataclass(frozen=True)
class Awkward(samehand.Dataset):
    def load(self, root, seed):
        names = ["007", "7", "=1+1", "NA", "{=A1}"]
        samples = pl.DataFrame({"user": np.repeat(names, 4), "session": list("1122") * 5})
        values = np.random.default_rng(seed).lognormal(0, 9, (20, 2))
        features = pl.DataFrame(values, ["a", "b"]).with_row_index("sample")
        return samehand.Corpus(samples, {"features": features}, synthetic=True)


def results(data, system="knn"):
    rows = samehand.compare(data, system, results="results", jobs=1)
    return rows.select("system", "protocol", "synthetic", pl.col(pl.Float64).exclude("seconds"))


@pytest.mark.parametrize("format", ["csv", "tsv", "parquet", "jsonl", "xlsx", "csv.xz"])
def test_what_is_written_reads_back_the_same(format):
    for data, path in [(SMALL, "folder"), (Awkward(), f"one.{format}")]:
        samehand.data.generate(data, path, format=format)
        made, read = resolve(data)[0].load(), resolve(path)[0].load()
        assert read.synthetic
        for name, table in made.recordings.tables.items():
            position = pl.Series(np.argsort(made.by_person.values), dtype=pl.UInt32)
            ordered = table.with_columns(sample=position.gather(table["sample"]))
            assert read.recordings.tables[name].equals(ordered.sort("sample", maintain_order=True))
        assert read.people.equals(made.people)
    assert results("folder").equals(results(SMALL))


def test_listed_trials_with_unnamed_impostors_compare_the_same():
    data = "synthetic:like=kmt:users=3"
    assert execute(["data", "generate", data, "out", "--format", "parquet"]) == 0
    assert results("out").equals(results(data))


def test_a_workbook_holds_every_table_and_no_formula():
    samehand.data.generate(SMALL, "all.xlsx")
    assert resolve("all.xlsx")[0].load().fingerprint == resolve(SMALL)[0].load().fingerprint
    samehand.data.generate(Awkward(), "names.xlsx")
    sheet = zipfile.ZipFile("names.xlsx").read("xl/worksheets/sheet1.xml")
    assert b"=1+1" in sheet and b"<f" not in sheet


def test_nothing_is_overwritten_or_left_behind():
    Path("mine").mkdir()
    Path("mine/events.csv").write_text("precious")
    for path in ("mine", "mine/events.csv", "mine/several.csv"):
        assert execute(["data", "generate", SMALL, path]) == 2
    assert [file.read_text() for file in Path("mine").iterdir()] == ["precious"]


def test_real_data_is_not_marked_synthetic():
    class Real(Awkward):
        def load(self, root, seed):
            return replace(super().load(root, seed), synthetic=False)

    with pytest.raises(samehand.InputError, match="real data"):
        samehand.data.generate(Real(), "out")
