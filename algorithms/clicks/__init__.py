"""Recognition by mouse clicks, after Chudá, Krátky and Tvarožek (2015)."""

PLUGINS = {
    "algorithm": {"ks-clicks": "ks:KsClicks"},
    "view": {"clicks": "views:Clicks", "strokes": "views:Strokes"},
}
