"""The designs of the synthetic datasets."""

from samehand.datasets.synthetic.browsing import Browser, Visits
from samehand.datasets.synthetic.generator import Design
from samehand.datasets.synthetic.keyboard import Keyboard
from samehand.datasets.synthetic.mouse import Mouse
from samehand.datasets.synthetic.traits import Trait

CATEGORIES = (
    "home",
    "news",
    "search",
    "sport",
    "forum",
    "mail",
    "culture",
    "economy",
    "travel",
    "science",
    "weather",
    "help",
)
FREE_TEXT = Keyboard(
    hold=Trait(100, 0.22, 0.05, 0.2, context=0.08, habit=0.12),
    latency=Trait(170, 0.3, 0.06, 0.3, context=0.2, habit=0.2, lapses=0.1, lapse=0.8),
    keys=60,
    ticks=(1, 1, 8, 16),
)
POINTING = Mouse(
    actions=8,
    before=Trait(120, 0.5, 0.15, 0.8),
    hold=Trait(95, 0.25, 0.07, 0.2),
    after=Trait(150, 0.6, 0.15, 0.9),
    pace=Trait(550, 0.2, 0.07, 0.3),
    ticks=(8, 16, 16, 16),
)
EVERYTHING = {
    "keys": FREE_TEXT,
    "pointer": POINTING,
    "visits": Visits(CATEGORIES, 8),
    "browser": Browser(),
}
DEFAULT = Design(20, 5, 6, EVERYTHING)
STUDY = Design(19, 10, 10, EVERYTHING | {"visits": Visits(CATEGORIES, 1)})
