"""Protocols: which samples enrol, which set thresholds and which are tested."""

PLUGINS = {
    "protocol": {
        "default": "default:Default",
    }
}
