"""The study in real Chromium."""

import asyncio
import mimetypes
import shutil
import unicodedata
from dataclasses import replace
from pathlib import Path

import polars as pl
import pytest

import samehand
from samehand.profiles.inputs import recordings
from samehand.study.codes import user_of

SENTENCE = "the ferry left at seven and the harbour was busy"


def rounds_stored():
    return sorted("/".join(path.parts[-2:]) for path in Path("study").glob("p-*/visit-*/round-*"))


async def two_visits(person, url):
    """Three rounds to enrol, and one to verify."""
    code = await person.visit(url, 3)
    await person.begin(url, code)
    assert "another day" in await person.page.text_content("#soon:not([hidden])")
    await person.tasks()
    await person.choose()
    await person.page.wait_for_selector("#copy")
    return user_of(code)


def told_apart(users, checks):
    """Enrols every first visit. Gives the decisions on each user's second, claimed as their own."""
    shutil.copytree("study", "first", ignore=shutil.ignore_patterns("visit-2"))
    samehand.enrol("profiles", "first", far=0.3, checks=checks)
    profiles, decisions = samehand.Profiles("profiles"), []
    for user, other in (users, users[::-1]):
        own, false = (profiles.verify(f"study/{who}/visit-2", user) for who in (user, other))
        assert own["score"].item() > false["score"].item()
        assert false["decision"].item() == "reject"
        assert own["reason"].item() in (None, "low score")  # no check, nor too little evidence
        decisions.append(own["decision"].item())
    return decisions


async def test_two_participants_are_enrolled_and_told_apart(arrive, serve):
    server, people = serve("--rounds", 3), [await arrive("quick"), await arrive("slow")]
    users = await asyncio.gather(*(two_visits(person, server.url) for person in people))
    assert server.crash() == ""
    # Their strokes are too smooth for a hand.
    assert told_apart(users, checks=False) == ["accept", "accept"]


async def test_phone_visits_are_compared_enrolled_and_verified(arrive, site):
    site.serve(rounds=3, text=SENTENCE)
    people = [await arrive("quick", phone=True), await arrive("slow", phone=True, slides=True)]
    users = await asyncio.gather(*(two_visits(person, site.url) for person in people))
    corpus = recordings(Path("study"))
    keys, touch = corpus.tables["keys"].filter(sample=0), corpus.tables["touch"]
    assert set(corpus.tables) == {"keys", "touch", "visits", "browser"}
    assert set(corpus.samples["device"]) == {"phone"}
    assert "".join(keys["key"].replace("space", " ")) == SENTENCE
    # Each round has three buttons and a choice, and eight taps or one slide.
    presses = touch.filter(event="down").group_by("sample").len()["len"]
    assert sorted(presses) == [5] * 4 + [12] * 4
    assert set(touch["finger"]) == {0}
    assert (touch["minor"] / touch["size"]).median() == pytest.approx(0.8, abs=0.01)
    assert 70 / 250 < touch.filter(event="down")["pressure"].mean() < 125 / 250
    (row,) = samehand.compare("study", "touch-llr").to_dicts()
    assert row["eer"] == 0
    assert "soft keyboard" in str(row["notes"])
    third = await arrive("halting", phone=True, slides=True)  # two can set too strict a threshold
    await third.visit(site.url, 3)
    assert told_apart(users, checks=True) == ["accept", "accept"]


async def test_a_double_tap_suggested_words_and_two_fingers(arrive, site):
    site.serve()
    person = await arrive(phone=True, slides=True)
    await person.begin(site.url)
    await person.type("we")
    await person.devtools.send("Input.insertText", {"text": " types"})
    await person.page.keyboard.press("Backspace")
    for spelt in ("ni", "你"):  # as pinyin becomes a character
        composed = {"text": spelt, "selectionStart": 1, "selectionEnd": 1}
        await person.devtools.send("Input.imeSetComposition", composed)
    await person.click("#copied")
    await person.point("#board span")
    first, second = ({"id": n, "x": 20 * n, "y": 400} for n in (5, 9))
    for kind, points in [("Start", [first]), ("Start", [first, second]), ("End", [])]:
        person.now += 50
        await person.send("Touch", [(person.now, {"type": f"touch{kind}", "touchPoints": points})])
    await person.click("#pointed")
    await person.see("view")
    await person.page.evaluate("viewed.style.cssText = 'position: fixed; left: 60px; top: 260px'")
    await person.stroke([(100, 290)])  # the first category will come under it
    person.now -= 500  # takes back the usual pause
    await person.stroke([(100, 290)])
    await person.click("#categories button:last-child")
    await person.see("done")
    tables = recordings(Path("study")).tables
    assert sorted(tables["keys"]["key"]) == ["backspace", "e", *["unknown"] * 3, "w"]
    both = tables["touch"].filter(y=400, event="down")
    assert both["finger", "x"].rows() == [(0, 100), (1, 180)]
    assert tables["visits"]["page"][-1] == "choose/travel"


async def test_a_phone_turned_flicked_pinched_and_used_with_a_pen(arrive, site):
    site.serve(text="we type " * 60)
    person = await arrive(phone=True, slides=True)
    page = person.page
    await person.begin(site.url)
    for x in (50, 60, 70):  # hovering
        hover = {"type": "mouseMoved", "x": x, "y": 50, "pointerType": "pen"}
        person.now += 16
        await person.send("Mouse", [(person.now, hover)])
    await person.touch("Start", (70, 50))
    await person.touch("End")

    await person.type("we type ")
    await page.fill("#typed", "we type " * 30)
    assert "49%" in await page.inner_text("#copied-why")
    assert await page.evaluate("passage.scrollTop") > 0
    text, box = [await page.locator(part).bounding_box() for part in ("#passage", "#typed")]
    assert box["y"] + box["height"] - text["y"] < 300  # what a keyboard leaves
    await page.dispatch_event("#typed", "paste")
    assert "Pasting is off" in await page.inner_text("#copied-why")
    await page.fill("#typed", "we type " * 60)
    await person.click("#copied")

    await page.set_viewport_size({"width": 740, "height": 320})
    for part in ("#board", "#pointed"):
        box = await page.locator(part).bounding_box()
        assert box["y"] >= 0 and box["y"] + box["height"] <= 320
    await person.point("#board span")
    await person.stroke([(340 + 45 * n, 200) for n in range(8)])
    await person.click("#pointed")
    await person.see("view")

    person.now += 500
    for kind, y in (("Start", 20), ("Move", 30), ("Move", 40)):  # on two elements
        await person.touch(kind, (300, y), (300, 80 + y))
    await person.touch("End")
    await person.devtools.send("Emulation.setPageScaleFactor", {"pageScaleFactor": 2})
    await page.wait_for_function("() => visualViewport.scale === 2")
    await person.stroke([(111, 50)])  # DevTools counts in zoomed pixels
    for button in ("#viewed", "#categories button"):
        await page.press(button, "Enter")
    await person.see("done")

    touch, events = (next(Path("study").rglob(f"{name}.jsonl")) for name in ("touch", "events"))
    assert set(pl.read_ndjson(events)["event"]) == {"keydown", "keyup"}
    touch = pl.read_ndjson(touch)
    assert not touch.is_duplicated().any()
    assert touch["x", "y", "size"].row(-1) == (222, 100, None)


async def test_a_narrow_window_an_absent_server_and_erasing(arrive, site):
    markup = "<img src=x onerror=alert(1)> & <b>words</b>"
    site.serve(rounds=3, consent=markup, text=markup)
    person, asked = await arrive(width=340), []
    page = person.page
    page.on("request", lambda request: asked.append(request.url))
    site.losing += ["/visit", "/round"]
    code = await person.begin(site.url)
    assert [path.name for path in Path("study").glob("p-*/*")] == ["visit-1"]
    assert await page.text_content("#wording") == await page.text_content("#passage") == markup
    await person.tasks()
    holds = list(person.holds)
    await person.type("outside the box")
    assert await page.evaluate("document.documentElement.scrollWidth") <= 340
    await person.choose()
    await person.tasks()
    site.away = True
    await person.choose()
    await person.see("message")
    assert await page.inner_text("#saving .code") == code
    for person.confirms in (False, True):
        await person.click("#stop")
        assert await page.is_visible("#done") == person.confirms
    assert "1 of 3" in await page.text_content("#saved")

    (file,) = Path("study").rglob("events.jsonl")
    events = pl.read_ndjson(file, infer_schema_length=None)
    down, up = (events.filter(event=name) for name in ("keydown", "keyup"))
    assert "".join(down["key"]) == markup
    first = up.filter(key="<")["time"][0] - down["time"][0]
    assert first == pytest.approx(holds[0], abs=0.5)  # browsers blur timestamps a little

    site.serve()
    site.losing += ["/erase"]
    await page.click("#leave")
    await page.fill("#code", code)
    await page.click("#erase")
    await page.wait_for_selector("text=Your recordings are erased")
    assert all(url.startswith(site.url) for url in asked)
    assert sorted(path.name[:6] for path in Path("study").glob("[!.]*")) == ["ERASED", "FORMAT"]


async def test_one_sitting_stays_one_visit(arrive, site):
    site.serve(rounds=3)
    person = await arrive()
    page = person.page
    await page.goto(site.url)
    assert "Tick the box" in await page.inner_text("#join-why:visible")
    await page.check("#agree")
    await person.double_click("#join", then="#begin")
    code = await page.inner_text("#welcome:visible .code")
    await page.reload()
    assert await page.inner_text("#welcome:visible .code") == code
    await person.click("#begin")
    await person.tasks()
    await person.choose()
    await page.wait_for_selector("#copy")
    await page.go_back()
    await page.go_forward()
    assert await page.inner_text("#begin:visible") == "Go on with round 2"
    await person.click("#begin")
    await person.type("we type")
    await person.click("#copied")
    await person.point("#board span")
    await person.click("#pointed")
    await person.double_click("#viewed", then="#categories button:first-child")
    await person.click("#categories button:last-child")
    await page.wait_for_selector("#copy")

    await page.evaluate("sessionStorage.clear()")  # as closing the tab does
    await page.reload()
    await page.fill("#code", code)
    await page.press("#code", "Enter")
    assert "tick the box" in await page.inner_text("#message:visible")
    await page.check("#agree")
    await page.press("#code", "Enter")
    await person.see("welcome")
    await person.click("#begin")
    await person.tasks()
    site.away = True
    await person.choose()
    await person.see("message")
    await page.goto("about:blank")
    site.away = False
    await page.go_back()  # and the last round is sent after all
    await person.see("done")
    await page.reload()
    assert await page.inner_text("#done:visible .code") == code
    assert rounds_stored() == ["visit-1/round-1", "visit-1/round-2", "visit-1/round-3"]
    # From the files: Chromium stamps a double click by the real clock, which this one outruns.
    visits = pl.concat(map(pl.read_ndjson, sorted(Path("study").rglob("visits.jsonl"))))
    assert visits["time"].is_sorted()
    assert visits.filter(pl.col("page").str.contains("/"))["page"].to_list() == [
        *("choose/animals", "view/animals", "choose/travel", "view/travel", "choose/animals")
    ]


async def test_start_cannot_be_pressed_again_while_the_visit_loads(arrive, site):
    site.serve()
    page, held = (await arrive()).page, asyncio.Queue()
    await page.route("**/progress", held.put)
    await page.goto(site.url)
    await page.check("#agree")
    await page.press("#join", "Enter")
    request = await asyncio.wait_for(held.get(), 60)
    await page.keyboard.press("Enter")
    assert await page.is_hidden("#join") and await page.is_visible("#loading")
    await request.continue_()
    await page.wait_for_selector("#welcome")
    assert len(list(Path("study").glob("p-*"))) == 1


async def test_a_visit_that_cannot_go_on_ends(arrive, site):
    async def ending(tries=1):
        for _ in range(tries):
            await person.tasks()
            await person.choose()
        await person.see("done")
        return await page.inner_text("#message"), await page.is_visible("#done .code")

    async def reload():
        await page.reload()
        await person.see("welcome")
        await person.click("#begin")

    site.serve(rounds=2)
    person = await arrive()
    page, usual = person.page, replace(person.rhythm, stroke=80)
    code = await person.begin(site.url)
    person.rhythm = replace(usual, hold=0.3)
    message, has_code = await ending(tries=2)
    assert "not timed like a person's" in message and has_code

    person.rhythm = usual
    await reload()
    site.serve(rounds=2, pictures=pictures({"a": (4, 3), "b": (4, 3)}))
    message, has_code = await ending()
    assert "has changed. Open its first page" in message and has_code
    assert rounds_stored() == []

    site.serve(rounds=2)
    await reload()
    site.folder.store(code, 1, 1, {"visits": [{"page": "copy"}]}, lambda draft: None)
    message, has_code = await ending()
    assert "another tab. Carry on there, or reload" in message and has_code

    await reload()
    assert await page.inner_text("#round") == "Round 2 of 2"
    site.folder.erase(code)
    message, has_code = await ending()
    assert "have been erased. To take part again" in message and not has_code
    assert rounds_stored() == []

    await page.click("#leave")
    await page.check("#agree")
    site.serve(consent="Other terms")
    site.away = True
    await page.click("#join")
    assert "Waiting" in await page.text_content("#join-why")
    site.away = False
    await page.wait_for_selector("text=Please read this page again")
    assert await page.inner_text("#wording") == "Other terms"
    assert not await page.is_checked("#agree") and not list(Path("study").glob("p-*"))


def pictures(sizes):
    for name, (width, height) in sizes.items():
        Path("own", name).mkdir(parents=True)
        Path("own", name, "one.svg").write_text(
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}">'
            '<ellipse cx="50%" cy="50%" rx="50%" ry="50%" fill="teal"/></svg>'
        )
    return "own"


async def test_materials_are_shown_as_supplied_and_typed_any_way(arrive, site, monkeypatch):
    mimetypes.init()
    for suffix in (".js", ".css", ".svg"):
        monkeypatch.setitem(mimetypes.types_map, suffix, "text/plain")  # as Windows may
    text, consent = unicodedata.normalize("NFD", "שלום été à Łódź"), "  1. Terms\n      a. more"
    own = pictures({"iPhone & l'été": (100, 400), "wide": (400, 100)})
    site.serve(consent=f"\n{consent}\n", text=text, pictures=own)
    person = await arrive()
    page = person.page
    await page.goto(site.url)
    assert await page.inner_text("#wording:visible") == consent
    await person.begin(site.url)

    def styles(selector, name):
        return page.eval_on_selector_all(
            selector, f"all => all.map(e => getComputedStyle(e).{name})"
        )

    assert await styles("#passage, #typed", "direction") == ["rtl", "rtl"]
    # An input method hides the names of two keys, and the second is released first.
    steps = [(0, "keyDown", "N"), (50, "keyDown", "I"), (90, "keyUp", "I"), (200, "keyUp", "N")]
    keys = [(person.now + t, {"type": k, "key": "Process", "code": f"Key{c}"}) for t, k, c in steps]
    await person.send("Key", keys)
    for copy in ("שלום ete a lodz", "שלום été à Łódź", "שלום", text):
        await page.fill("#typed", copy)
        reason = await page.inner_text("#copied-why")
        assert await page.is_disabled("#copied") == ("27%" in reason) == (copy == "שלום")
    await person.see("copy")
    await person.click("#copied")
    assert "The next is 1" in await page.inner_text("#pointed-why")
    await person.point("#board span")
    await person.click("#pointed")
    await page.wait_for_function("() => [...document.images].every((each) => each.naturalWidth)")
    await person.see("view")
    shown = [await each.bounding_box() for each in await page.locator("#gallery img").all()]
    assert sorted(round(box["width"] / box["height"], 2) for box in shown) == [0.25, 4]
    assert shown[0]["width"] == pytest.approx(shown[1]["height"], abs=1)
    await person.click("#viewed")
    await person.see("choose")
    assert await styles("img", "objectFit") == ["contain"] * 4
    assert (await page.inner_text("#categories button")).strip() == "iPhone & l'été"
    await person.choose()
    await person.see("done")
    keys = recordings(Path("study")).tables["keys"]
    assert keys["key"].to_list() == ["n", "i"]
    assert (keys["release"] - keys["press"]).to_list() == pytest.approx([200, 40], abs=0.5)
