"""Protocols: which samples enrol, which set thresholds and which are tested."""

PLUGINS = {
    "protocol": {
        "graded": "graded:Stratified",
        "leave-profile-out": "graded:LeaveProfileOut",
        "cmu-genuine": "typing:CmuGenuine",
        "cmu-background": "typing:CmuBackground",
        "aalto": "typing:Aalto",
        "default": "default:Default",
        "thesis": "thesis:Thesis",
        "sessions": "default:Sessions",
        "within-session": "default:WithinSession",
        "listed": "default:Listed",
        "random-halves": "clicks:RandomHalves",
        "fixed-training": "clicks:FixedTraining",
        "cross-session": "clicks:CrossSession",
    }
}
