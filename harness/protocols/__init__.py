"""Protocols: which samples enrol, which set thresholds and which are tested."""

PLUGINS = {
    "protocol": {
        "cmu-genuine": "typing:CmuGenuine",
        "cmu-background": "typing:CmuBackground",
        "aalto": "typing:Aalto",
        "default": "default:Default",
        "sessions": "default:Sessions",
        "within-session": "default:WithinSession",
        "listed": "default:Listed",
    }
}
