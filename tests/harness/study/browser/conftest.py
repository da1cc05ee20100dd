"""Scripted participants. Set SAMEHAND_SCREENSHOTS to a folder to keep pictures of what they see."""

import asyncio
import inspect
import math
import os
import random
import shutil
import threading
import time
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import pytest
from werkzeug import Response
from werkzeug.serving import make_server

from samehand.study.app import application
from samehand.study.contents import Contents
from samehand.study.folder import Folder

FLAGS = ["--disable-gpu", "--disable-software-rasterizer"]  # imitating a graphics card is slow
CENTRES = """(selector) => [...document.querySelectorAll(selector)].map((element) => {
    element.scrollIntoView({block: "nearest"});
    const box = element.getBoundingClientRect();
    return [box.x + box.width / 2, box.y + box.height / 2];
})"""


@dataclass(frozen=True)
class Rhythm:
    hold: float
    gap: float
    stroke: float
    click: float


RHYTHMS = {"quick": Rhythm(70, 140, 150, 70), "slow": Rhythm(125, 260, 300, 130)}
RHYTHMS["halting"] = Rhythm(160, 400, 400, 200)


class Participant:
    """Acts by a clock of its own, so the load on the machine does not change its rhythm."""

    def __init__(self, page, devtools, rhythm, seed):
        self.page, self.devtools, self.rhythm = page, devtools, rhythm
        self.rng, self.now, self.place = random.Random(seed), 1000 * time.time(), (5, 5)
        self.holds, self.confirms = [], True
        page.on("dialog", lambda dialog: dialog.accept() if self.confirms else dialog.dismiss())
        page.on("framenavigated", self.catch_up)

    def catch_up(self, frame):
        """No event can be older than its page."""
        self.now = max(self.now, 1000 * time.time())

    def about(self, milliseconds):
        return milliseconds * self.rng.lognormvariate(0, 0.2)

    async def send(self, kind, events):
        await asyncio.gather(
            *(
                self.devtools.send(f"Input.dispatch{kind}Event", event | {"timestamp": at / 1000})
                for at, event in sorted(events, key=lambda pair: pair[0])
            )
        )

    async def type(self, text):
        events, released = [], {}
        for letter in text:
            self.now = max(self.now + self.about(self.rhythm.gap), released.get(letter, 0) + 5)
            self.holds.append(self.about(self.rhythm.hold))
            released[letter] = self.now + self.holds[-1]
            key = {"key": letter, "code": "Space" if letter == " " else f"Key{letter.upper()}"}
            events.append((self.now, {"type": "keyDown", "text": letter, **key}))
            events.append((released[letter], {"type": "keyUp", **key}))
        await self.send("Key", events)
        self.now = max(released.values())

    def mouse(self, kind, after, **details):
        self.now += after
        return self.now, {"type": kind, "x": self.place[0], "y": self.place[1], **details}

    async def point(self, selector):
        """Smooth strokes, in few moves, as the browser takes a frame over each."""
        for target in await self.page.evaluate(CENTRES, selector):
            start, steps, moves = self.place, round(self.about(self.rhythm.stroke) / 40), []
            self.now += self.about(self.rhythm.gap)
            for step in range(1, steps + 1):
                share = (1 - math.cos(math.pi * step / steps)) / 2
                self.place = [a + share * (b - a) for a, b in zip(start, target, strict=True)]
                moves.append(self.mouse("mouseMoved", 40))
            await self.send("Mouse", moves)

    async def click(self, selector):
        self.now += 400  # or it could be half of a double click
        await self.point(selector)
        left = {"button": "left", "clickCount": 1}
        press = self.mouse("mousePressed", self.about(100), **left)
        release = self.mouse("mouseReleased", self.about(self.rhythm.click), **left)
        await self.send("Mouse", [press, release])

    async def double_click(self, selector, then):
        """With the second half on `then`, as if that had come under the pointer."""
        await self.click(selector)
        await self.page.wait_for_selector(then)
        await self.point(then)
        again = {"button": "left", "clickCount": 2}
        await self.send(
            "Mouse", [self.mouse(f"mouse{k}", 50, **again) for k in ("Pressed", "Released")]
        )

    async def see(self, step):
        await self.page.wait_for_selector(f"#{step}")
        if folder := os.environ.get("SAMEHAND_SCREENSHOTS"):
            test = os.environ["PYTEST_CURRENT_TEST"].split("::")[1].split()[0]
            name = f"{test}-{self.page.viewport_size['width']}-{step}.png"
            await self.page.screenshot(path=Path(folder, name))

    async def begin(self, url, code=None):
        if code and await self.page.is_visible("#leave"):
            await self.page.click("#leave")
        else:
            await self.page.goto(url)
        await self.see("consent")
        await self.page.check("#agree")
        if code:
            await self.page.type("#code", code.lower())
        await self.click("#return" if code else "#join")
        await self.see("welcome")
        code = await self.page.text_content("#welcome .code")
        await self.click("#begin")
        return code

    async def tasks(self):
        await self.page.wait_for_selector("#copy")
        await self.type(await self.page.text_content("#passage"))
        await self.see("copy")
        await self.click("#copied")
        await self.see("point")
        await self.point("#board span")
        await self.click("#pointed")
        await self.see("view")
        await self.click("#viewed")
        await self.see("choose")

    async def choose(self):
        await self.click("#categories button:first-child")  # the same for all: only rhythm differs

    async def visit(self, url, rounds, code=None):
        code = await self.begin(url, code)
        for _ in range(rounds):
            await self.tasks()
            await self.choose()
        await self.see("done")
        return code


class Thumb(Participant):
    """On a phone, whose keyboard names no key and releases each at once, as Android's does."""

    async def type(self, text):
        for letter in text:
            self.now += self.about(self.rhythm.gap)
            key = {"key": "Unidentified", "windowsVirtualKeyCode": 229}
            await asyncio.gather(
                self.send("Key", [(self.now, {"type": "keyDown", "text": letter, **key})]),
                self.send("Key", [(self.now + 7, {"type": "keyUp", **key})]),
            )

    async def stroke(self, places):
        events = []
        for index, (x, y) in enumerate(places):
            self.now += 16 if index else 500 + self.about(self.rhythm.gap)
            size, force = (
                self.about(self.rhythm.hold / 8),
                min(self.about(self.rhythm.hold / 250), 1),
            )
            point = {"x": x, "y": y, "radiusX": size, "radiusY": 0.8 * size, "force": force}
            kind = "touchMove" if index else "touchStart"
            events.append((self.now, {"type": kind, "touchPoints": [point]}))
        self.now += self.about(self.rhythm.click)
        for event in [*events, (self.now, {"type": "touchEnd", "touchPoints": []})]:
            await self.send("Touch", [event])

    async def point(self, selector):
        places = await self.page.evaluate(CENTRES, selector)
        for stroke in [places] if self.slides else [[place] for place in places]:
            await self.stroke(stroke)

    click = point

    async def touch(self, kind, *places):
        self.now += 16
        points = [{"x": x, "y": y, "radiusX": 9} for x, y in places]
        await self.send("Touch", [(self.now, {"type": f"touch{kind}", "touchPoints": points})])


class Site:
    """A server in this process, whose contents can change and whose replies can be lost."""

    def __init__(self):
        self.server = make_server("127.0.0.1", 0, self.answer, threaded=True)
        self.url = f"http://127.0.0.1:{self.server.port}/"

    def serve(self, rounds=1, consent="Yes?", text="we type", pictures=None):
        Path("consent.txt").write_text(consent, "utf-8")
        Path("texts.txt").write_text(text, "utf-8")
        self.folder, self.losing, self.away = Folder.create(Path("study").absolute()), [], False
        contents = Contents.of(rounds, "consent.txt", "texts.txt", pictures)
        self.app = application(self.folder, contents, {"127.0.0.1"})

    def answer(self, environ, start):
        reply = Response(status=502) if self.away else Response.from_app(self.app, environ, True)
        if environ["PATH_INFO"] in self.losing:
            self.losing.remove(environ["PATH_INFO"])
            reply = Response(status=502)
        return reply(environ, start)


@pytest.fixture(scope="module")
def site():
    site = Site()
    threading.Thread(target=site.server.serve_forever).start()
    yield site
    site.server.shutdown()


@pytest.fixture(scope="module")
def driver():
    playwright = pytest.importorskip("playwright.async_api")
    with asyncio.Runner() as runner:
        started = runner.run(playwright.async_playwright().start())
        yield SimpleNamespace(run=runner.run, chromium=started.chromium)
        runner.run(started.stop())


@pytest.fixture(scope="module")
def chromium(driver):
    if not (program := shutil.which("chromium")):
        pytest.skip("needs chromium on the PATH")
    browser = driver.run(driver.chromium.launch(executable_path=program, args=FLAGS))
    yield browser
    driver.run(browser.close())


@pytest.fixture
def arrive(driver, chromium):
    """`await arrive()` gives a participant in a window of their own, who confirms whatever asks."""
    people, errors = [], []

    async def arrive(pace="quick", width=1000, phone=False, slides=False):
        viewport = {"width": 390 if phone else width, "height": 720}
        page = await chromium.new_page(viewport=viewport, is_mobile=phone, has_touch=phone)
        page.on("pageerror", lambda error: errors.append(error))
        # Texts and numbers are shuffled, but the same way in every run.
        await page.add_init_script(
            f"let s = {len(people) + 1}; if (location.host)"
            "s += 10 * (sessionStorage.n = +(sessionStorage.n ?? 0) + 1);"
            "Math.random = () => (s = s * 48271 % 2147483647) / 2147483647;"
        )
        devtools = await page.context.new_cdp_session(page)
        person = (Thumb if phone else Participant)(page, devtools, RHYTHMS[pace], len(people))
        person.slides = slides
        people.append(person)
        return person

    yield arrive
    for person in people:
        driver.run(person.page.context.close())
    assert not errors


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem):
    """Runs an `async` test in the loop that the browser belongs to."""
    test, fixtures = pyfuncitem.obj, pyfuncitem.funcargs
    if inspect.iscoroutinefunction(test):
        given = {name: fixtures[name] for name in inspect.signature(test).parameters}
        fixtures["driver"].run(test(**given))
        return True
