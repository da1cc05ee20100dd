"""Models of click paths, or of any other sequence of symbols."""

PLUGINS = {
    "algorithm": {
        "markov": "markov:Markov",
    }
}
