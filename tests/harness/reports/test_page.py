import html
import re
import shlex
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from matplotlib.font_manager import fontManager
from sklearn.naive_bayes import GaussianNB

import samehand
from samehand.evaluation.choices import described
from samehand.evaluation.store import Store
from samehand.plugins import registry
from samehand.plugins.interfaces import Algorithm
from samehand.reports.figures.trials import Entry, scores
from samehand.reports.participants import unnamed_note
from samehand.reports.ranking import ranked

LONG = "sklearn.ensemble.RandomForestClassifier:n_estimators=20"
# Each figure's texts: their size in points, and whether they lie within it.
FIGURE_TEXTS = """() => [...document.querySelectorAll("svg text")].map((text) => {
    const own = text.getBoundingClientRect(), frame = text.ownerSVGElement.getBoundingClientRect();
    const scale = frame.width / text.ownerSVGElement.viewBox.baseVal.width;
    const points = 0.75 * scale * parseFloat(getComputedStyle(text).fontSize);
    return [points, own.left >= frame.left - 1 && own.right <= frame.right + 1];
})"""
WHOLE_WORDS = """(cell) => [...cell.childNodes].filter((node) => node.data).every((word) => {
    const range = new Range();
    range.selectNode(word);
    return word.length < 20 && range.getClientRects().length === 1;
})"""


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api", reason="needs playwright")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs Chromium")
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def text_of_page(monkeypatch):
    """Without the figures, which are slow to draw."""
    monkeypatch.setattr("samehand.reports.page.charts", lambda rows, store: {})
    return lambda **options: html.unescape(samehand.report(**options).read_text("utf-8"))


def test_a_browser_makes_no_request_and_logs_no_error(browser, named_results, names):
    address = samehand.report(results=named_results, output="page.html").resolve().as_uri()
    requests, messages, page = [], [], browser.new_page()
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: messages.append(message.text))
    page.on("pageerror", lambda error: messages.append(error))
    page.goto(address)
    for width in (1280, 360):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert not page.locator("b, i, script").count()
    for place in ("table", "[data-kind=det]", "pre"):
        shown = page.locator(place).text_content()
        assert all(name in shown for name in names)
    assert (requests, messages) == ([address], [])


def test_long_names_fit_a_phone_and_a4(browser, keep_with_gap):
    metrics = "eer far frr origin auc user_eer abstained hter cllr min_cllr d_prime gini"
    more = {f"{m}{end}": 0.123 for m in metrics.split()[6:] for end in ("", "_low", "_high")}
    for gap, name in enumerate((LONG, "打鍵認証" * 9, "ШИРОКИЙ " * 7 + "ЖУК"), 1):
        keep_with_gap(gap, system=name, metrics=metrics, **more)
    page = browser.new_page(viewport={"width": 390, "height": 800})
    page.goto(samehand.report().resolve().as_uri())
    page.add_style_tag(content="body { font-family: 'DejaVu Sans' }")  # among the widest

    for grid in page.locator(".scroll").all():
        grid.evaluate("(grid) => grid.scrollLeft = grid.scrollWidth")
        cells = grid.locator("tbody tr").last.locator("td")
        name, last = cells.first.bounding_box(), cells.last.bounding_box()
        assert 0 <= name["x"] < name["x"] + name["width"] <= last["x"] + 1
        assert last["x"] + last["width"] <= 390
    assert all(inside for _, inside in page.evaluate(FIGURE_TEXTS))
    assert page.locator("td", has_text=LONG).first.evaluate(WHOLE_WORDS)
    keys = "; ".join(page.locator("#columns + dl dt").all_text_contents()).split("; ")
    assert set(page.locator("th").all_text_contents()) == set(keys)
    page.locator("#key").scroll_into_view_if_needed()
    page.get_by_role("link", name="Contents").click()
    assert page.evaluate("scrollY") < 50

    page.emulate_media(media="print")
    page.set_viewport_size({"width": (width := int(186 / 25.4 * 96)), "height": 1000})
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert all(points >= 7.5 and inside for points, inside in page.evaluate(FIGURE_TEXTS))


def test_real_data_comes_first_and_every_stand_in_figure_says_so(cli, keep_with_gap):
    keep_with_gap(1, task="absent", synthetic=True, stand_in="Fetch it.")
    keep_with_gap(1, task="present")
    page = Path(cli("report").out.strip()).read_text()
    real, synthetic = page.split('<div class="synthetic">')
    figures = re.findall(r'<figure data-kind="(\w+)"(.*?)</figure>', synthetic, re.DOTALL)
    assert [kind for kind, _ in figures] == ["det", "roc", "scores", "plane", "users"]
    assert all("SYNTHETIC STAND-IN" in svg for _, svg in figures)
    assert "Fetch it." in synthetic
    assert (real.count("<figure"), real.count("SYNTHETIC")) == (5, 0)
    assert samehand.report().read_text() == page


@pytest.mark.parametrize(
    "folder",
    [
        "/home/Ada L/",
        "/srv/Ada (HR)/",
        "Ada (HR)/",
        "./Ada's,2/",
        "~/Ada/",
        "C:\\Ada\\",
        "data/Ada/",
    ],
)
def test_it_names_no_person_and_no_folder(keep_with_gap, text_of_page, folder):
    data, system = f"{folder}study/keys.csv", f"fusion:members=({folder}mine.py)+knn"
    command = shlex.join(["samehand", "compare", data, system])
    notes = f"Read {data} (see https://example.org/terms/).\nNo /opt/Ada (old)/x/cmu.\n1/2 and/or."
    columns = {"task": data, "data": data, "command": command, "notes": notes}
    keep_with_gap(1, system=system, details="profiles", **columns)
    page = text_of_page()
    assert not re.search("Ada|study|Participant", page)
    assert "#   samehand compare '…/keys.csv' 'fusion:members=(…/mine.py)+knn'" in page
    assert "Read …/keys.csv (see https://example.org/terms/)." in page
    assert "No …/cmu.</li><li>1/2 and/or." in page


def test_what_was_tuned_names_no_person_s_fold(keep_with_gap, text_of_page):
    keep_with_gap(1, system="a", chosen=described(["Ada (HR)\nk=1", "Grace\nk=1", "Alan\nk=3"]))
    keep_with_gap(2, system="b", chosen=described(f"{n}\nk={1 + n // 4}" for n in range(5)))
    page = text_of_page()
    assert "a chose k=1 in some folds; k=3 in some folds." in page
    assert "b chose k=1 (4 of 5 folds); k=2 (1 of 5 folds)." in page


def test_files_of_one_name_stay_apart_without_their_folders(keep_with_gap):
    for gap, system in enumerate(("Ada/mine.py", "Grace/mine.py", "either/or"), 1):
        keep_with_gap(gap, system=system)
    page = samehand.report().read_text("utf-8")
    assert not re.search("Ada|Grace", page)
    det = re.search(r'data-kind="det".*?</figure>', page, re.DOTALL)[0]
    assert all(name in det for name in ("…1/mine.py", "…2/mine.py", "either/or"))


def test_a_task_answers_to_its_name_on_the_page(keep_with_gap, text_of_page):
    paths = [f"{folder}/keys.csv" for folder in ("Ada", "Bea", "Cat", "../data/raw")]
    for path in paths:
        keep_with_gap(1, task=path, data=path)
    names = re.findall(r"<h3>(\S+) <span", text_of_page())
    assert sorted(names) == ["../data/raw/keys.csv", "…1/keys.csv", "…2/keys.csv", "…3/keys.csv"]
    for name, path in zip(names, samehand.leaderboard()["task"], strict=True):
        assert samehand.leaderboard(task=name)["task"].to_list() == [path]
    assert samehand.leaderboard("…/keys.csv")["task"].to_list() == paths[:3]
    assert re.findall(r"<h3>(\S+) <span", text_of_page(task=paths[1:3])) == names[2:]


def test_neither_notes_nor_groups_name_participants(cli, people, text_of_page):
    name = pl.format("Ada (no. {})", "user")
    table = people().head(61).with_columns(user=name, mail=name + "@example.org")
    Path("study/Ada").mkdir(parents=True)
    table.write_csv("study/keys.csv")
    Path("study/Ada/letter.txt").write_text("Dear Ada")
    samehand.compare("study", "manhattan", by="mail")
    page = text_of_page()
    assert "Ada" not in page
    assert "with fewer than two samples: 1 person.<" in page and "by mail is left out" in page
    own = Path(cli("report", "--unredacted").out.strip()).read_text("utf-8")
    for text in ("1 person (Ada (no. 5))", "1)@example", "letter.txt"):
        assert text in own


@pytest.mark.parametrize(
    "files",
    [{"Ada.csv": "key"}, {"a/1.csv": "user", "Ada/2.csv": "user"}],
    ids=["one person's", "several files"],
)
def test_notes_on_files_name_nobody(files):
    for start, (name, kind) in enumerate(files.items()):
        times = 1000.0 * (100 * start + np.arange(20))
        keys = pl.DataFrame({"key": "a", "press": times, "release": times + 80})
        (path := Path("study", name)).parent.mkdir(parents=True, exist_ok=True)
        (keys.with_columns(user=pl.lit("Ada")) if kind == "user" else keys).write_csv(path)
    notes = samehand.data.load("study").notes
    assert "Ada" in " ".join(notes) and "Ada" not in " ".join(map(unnamed_note, notes))


def test_notes_on_people_s_rows_name_nobody():
    times = 1.7e12 + 1000.0 * np.arange(60)
    keys = pl.DataFrame({"key": "a", "press": times, "release": times + 80})
    keys = keys.with_columns(user=np.repeat(["Ada", "ada"], 30), session=np.arange(60) // 15)
    lost = keys.head(1).with_columns(user=pl.lit("Adam"), release=None)
    notes = samehand.data.load(pl.concat([keys, lost], how="vertical_relaxed")).notes
    assert sum("Ada" in note for note in notes) == 3
    assert "Ada" not in " ".join(map(unnamed_note, notes))


CORPUS = """
import samehand

class Stored(samehand.Dataset):
    def load(self, root, seed):
        return samehand.data.load(root / "table.csv")
"""
SUITE = """
[[tasks]]
name = "t"
data = "keys.csv"
reference = "plain"
systems = [{ label = "plain", use = "manhattan" }, "euclidean"]

[[tasks]]
name = "public"
data = "./stored.py"
systems = ["manhattan"]
"""


def test_every_command_gives_its_row_and_no_further_task(cli, people, text_of_page):
    for folder in ("corpora", "data", "Team (HR)", "a (b"):
        Path(folder).mkdir()
    names = "keys.csv", "corpora/table.csv", "Team (HR)/own.csv", "a (b/odd.csv"
    for seed, name in enumerate(names):
        people(seed).head(96).write_csv(name)
    people(5).head(48).write_csv("data/others.csv")
    Path("stored.py").write_text(CORPUS)
    Path("mine.toml").write_text(SUITE)
    samehand.run("mine.toml", data_dir="corpora", by="hand", repeats=2, seed=1)
    samehand.compare("./stored.py", "manhattan", data_dir=Path("corpora").resolve(), far=0.1)
    options = {
        "by": "hand",
        "repeats": 2,
        "background": "data/others.csv",
        "different_people": True,
    }
    samehand.compare(
        "keys.csv", "manhattan", "euclidean", name="-it's", reference="euclidean", **options
    )
    samehand.compare("synthetic:users=4", registry.create(Algorithm, "manhattan"), attack="replay")
    samehand.compare("keys.csv", GaussianNB(), name="object")
    samehand.compare(people().head(96), "manhattan")
    samehand.compare("Team (HR)/own.csv", "manhattan")
    samehand.compare("a (b/odd.csv", "manhattan", column="user=user")

    def board():
        return samehand.leaderboard().drop("finished", "seconds").to_dicts()

    before, page = board(), text_of_page()
    reasons = re.findall(r"^# No command: \w+ (\w+ \w+)", page, re.MULTILINE)
    assert sorted(reasons) == ["data has", "data was", "system was", "would show"]
    shared, commands = (
        re.findall(r"^samehand .*$", text, re.MULTILINE)
        for text in (page, text_of_page(unredacted=True))
    )
    assert len(commands) == len(before) - 3 == 8
    assert shared == [command for command in commands if "Team" not in command]
    for command in commands:
        [row] = [row for row in before if row["command"] == command]
        Path(f"results/runs/rows/{row['result']}.npz").unlink()  # so that it is computed again
        assert cli(*shlex.split(command)[1:], "--format", "json").code == 0
        assert board() == before
    assert text_of_page().count("<table") == page.count("<table")


def test_a_row_of_another_version_has_no_command(keep_with_gap, text_of_page):
    keep_with_gap(1, code="older", command="samehand compare 'data frame' s")
    assert "# No command: another version" in text_of_page()


def test_further_tables_and_refused_systems(cli, people, text_of_page):
    people().head(96).write_csv("keys.csv")
    Path("s.toml").write_text(
        '[[tasks]]\nname = "t"\ndata = "keys.csv"\nsystems = ["manhattan", "markov"]\n'
        'by = ["hand", "user"]\ndetails = ["profiles", "accepting", "pool"]\n'
        '[[tasks]]\nname = "none"\ndata = "keys.csv"\nsystems = ["markov"]\n'
    )
    rows = samehand.run("s.toml")
    page = text_of_page()
    assert re.findall("<h4>(.*)</h4>", page) == [
        "Rank 1 (%) by pool size",
        "manhattan, by profile",
        "manhattan: identification by the profiles that accept a sample",
        "By hand",
    ]
    left = re.search(r">left</td>.*?([\d.]+)\s* <small>", page)[1]
    assert float(left) == pytest.approx(100 * rows.filter(group="left")["eer"][0], abs=0.05)
    refusal = "Not ranked, as it was refused (the data has no visits table): markov."
    assert f"<li>{refusal}" in page and f"<li>s/none: {refusal}" in page
    assert "s/none" not in text_of_page(task="s/t")
    for words in (("leaderboard", "s/t"), ("leaderboard", "--task", "s/t")):
        assert cli(*words).code == 0
    assert samehand.run("s.toml", task="s/t")["task"].unique().to_list() == ["t"]


@pytest.mark.parametrize(
    ("gaps", "reference", "said", "unsaid"),
    [
        ((1,), None, "No difference was tested", "were tested"),
        ((1, 1), None, "No difference was significant (p < 0.05)", "Worse than"),
        ((1, 3), None, "tested against the best, s1, in EER", "No difference"),
        ((1, 3), "s0", "tested against the reference, s0, in EER", "No difference"),
        ((1, 3), "gone", "the reference, gone, has no row", "were tested"),
    ],
)
def test_it_says_what_was_tested(keep_with_gap, text_of_page, gaps, reference, said, unsaid):
    for number, gap in enumerate(gaps):
        keep_with_gap(gap, system=f"s{number}", reference=reference)
    page = text_of_page()
    assert "Bold marks the best EER" in page
    assert said in page and unsaid not in page


def test_a_caveat_stays_with_its_protocol(keep_with_gap, text_of_page):
    keep_with_gap(1, protocol="easy", notes="Of the data.\nBiased.")
    keep_with_gap(1, protocol="fair", notes="Of the data.")
    keep_with_gap(1, protocol="fair", notes="Of the data.", task="other")
    notes = re.findall("<li>((?:Of the|Biased).*?)</li>", text_of_page())
    assert sorted(notes) == ["Biased. (Protocol easy only.)", "Of the data.", "Of the data."]


def test_a_threshold_off_the_axes_is_noted(keep):
    keep([0.4, 0.6, 0.7, 0.8], [0.1, 0.2, 0.3, 0.45], system="strict")
    keep([0.4, 0.6, 0.7, 0.8], [0.1, 0.2, 0.3, 0.65], system="even")
    notes = " ".join(" ".join(text.get_text() for text in samehand.figure("det").texts).split())
    assert "The threshold of strict (FAR 0.0%, FRR 25.0%) lies off the axes." in notes
    assert "even" not in notes


def test_a_curve_is_off_the_axes_only_if_none_of_it_shows(keep_with_gap):
    keep_with_gap(1, system="weak")
    keep_with_gap(50, system="perfect")
    notes = " ".join(" ".join(text.get_text() for text in samehand.figure("det").texts).split())
    assert re.findall(r"The curve of (\w+) lies off", notes) == ["perfect"]


def test_a_histogram_draws_or_notes_each_threshold(keep_with_gap):
    outcome = replace(keep_with_gap(1), thresholds=np.array([0.25, 0.5, 99]))
    chart = scores(Entry(ranked(None, None, Store(None))[0], "s", 0), outcome)
    assert [each.x[0] for each in chart.series if each.style == "guide"] == [0.25, 0.5]
    assert "The threshold 99 lies off the axis." in chart.notes


def test_a_figure_borrows_letters_from_other_fonts_or_says_once_that_it_cannot(
    keep_with_gap, caplog, monkeypatch
):
    shipped = [font for font in fontManager.ttflist if font.name in ("DejaVu Sans", "STIXGeneral")]
    monkeypatch.setattr(fontManager, "ttflist", shipped)
    keep_with_gap(1, system="\N{SCRIPT SMALL G} 名前")
    [name] = samehand.figure("det", output="det.png").legends[0].texts
    assert name.get_fontfamily()[1:] == ["STIXGeneral"]
    assert caplog.messages == ["No installed font has 前名, so det.png shows boxes. Use .svg."]
