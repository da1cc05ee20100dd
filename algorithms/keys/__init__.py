"""Models of typing rhythm, for one shared text and for any text."""

PLUGINS = {
    "view": {"timings": "timings:Timings"},
}
