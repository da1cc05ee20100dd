"""Page visits, and what the browser tells about itself."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from samehand.core.arrays import positions
from samehand.datasets.synthetic.traits import Cast, on_clock

AGENTS = [
    f"Mozilla/5.0 ({system}) {browser}"
    for browser in ("Firefox/3.0", "Chrome/2.0", "Safari/4.0", "Opera/9.6")
    for system in ("Windows NT 5.1", "Windows NT 6.0", "Macintosh", "X11; Linux")
]
SCREENS = [(1280, 1024), (1280, 800), (1680, 1050), (1440, 900), (1920, 1200), (1366, 768)]


@dataclass(frozen=True)
class Visits:
    """Each page follows from the last by routine, or is drawn from the person's tastes."""

    pages: tuple[str, ...]
    events: int
    taste: float = 1.0  # the spread of a person's log preference for a page
    mood: float = 0.3  # and of a session's
    zipf: float = 1.0
    routine: float = 0.3  # the share of visits that follow from the last
    own: float = 0.5  # the share of routines that are the person's own, not everyone's
    chores: float = 0  # the share of sessions that go as anyone's would

    def record(self, cast: Cast) -> pl.DataFrame:
        rng, count = cast.rng("visits"), len(self.pages)
        sample = cast.repeat(self.events)
        maker, session = cast.maker[sample], cast.session[sample]
        popular = np.arange(1, count + 1) ** -self.zipf
        tastes = popular * rng.lognormal(0, self.taste, (cast.people, count))
        makers = cast.maker[np.flatnonzero(np.diff(cast.session, prepend=-1))]
        chore = cast.rng("chores").random(cast.sessions) < self.chores
        moods = np.where(chore[:, None], popular, tastes[makers])
        moods *= rng.lognormal(0, self.mood, moods.shape)

        # A routine leads on to the next best liked page, so it runs like a script.
        liked = np.argsort(-tastes)
        personal = np.take_along_axis(np.roll(liked, -1, axis=1), np.argsort(liked), axis=1)
        common = (np.arange(count) + 1) % count
        follows = np.where(rng.random(tastes.shape) < self.own, personal, common)
        bounds = np.cumsum(moods / moods.sum(axis=1, keepdims=True))
        found = np.searchsorted(bounds, session + rng.random(len(session)))
        page = np.clip(found - session * count, 0, count - 1)
        waiting = (rng.random(len(page)) < self.routine) & (np.diff(session, prepend=-1) == 0)
        while waiting.any():
            ready = np.flatnonzero(waiting & ~np.roll(waiting, 1))
            last = page[ready - 1]
            page[ready] = np.where(chore[session[ready]], common[last], follows[maker[ready], last])
            waiting[ready] = False
        time = on_clock(cast.draw("page.dwell", sample), 1, sample)
        return pl.DataFrame(
            {"sample": sample, "time": time, "page": pl.Series(self.pages).gather(page)}
        )


@dataclass(frozen=True)
class Browser:
    """Everyone has a usual computer and a second one."""

    away: float = 0.15  # the share of sessions on the second
    events: int = 1

    def record(self, cast: Cast) -> pl.DataFrame:
        rng = cast.rng("browser")
        away = rng.random(cast.sessions) < self.away
        computer = 2 * cast.maker + away[cast.session]

        def setting(choices: list[Any]) -> NDArray[Any]:
            zipf = 1 / np.arange(1, len(choices) + 1)
            return np.asarray(rng.choice(choices, 2 * cast.people, p=zipf / zipf.sum())[computer])

        width, height = setting(SCREENS).T
        return pl.DataFrame(
            {
                "sample": np.arange(len(cast)),
                "agent": setting(AGENTS),
                "width": width,
                "height": height,
                "depth": setting([32, 24, 16]),
                "history": 1 + positions(cast.session),
                "country": rng.choice(["SE", "NO", "DK"], cast.people, p=[0.8, 0.1, 0.1])[
                    cast.maker
                ],
                "time": np.zeros(len(cast)),
            }
        )
