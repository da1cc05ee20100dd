"""Detectors of off-topic queries."""

PLUGINS = {
    "algorithm": {
        "rf2": "detectors:Rf2",
        "smo": "detectors:Smo",
        "always-l4": "detectors:AlwaysL4",
        "query-llr": "interests:QueryLlr",
    }
}
