"""Models of typing rhythm, for one shared text and for any text."""

PLUGINS = {
    "algorithm": {"fixed-text": "fixed_text:FixedText", "free-text": "free_text:FreeText"},
    "view": {"timings": "timings:Timings"},
}
