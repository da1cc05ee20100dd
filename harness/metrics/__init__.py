"""Metrics, their intervals, and tests between systems."""

PLUGINS = {
    "metric": {
        "far": "decisions:Far",
        "frr": "decisions:Frr",
        "origin": "decisions:Origin",
        "hter": "decisions:Hter",
        "abstained": "decisions:Abstained",
        "eer": "separation:Eer",
        "auc": "separation:Auc",
        "frr_at_far": "separation:FrrAtFar",
        "user_eer": "people:UserEer",
        "worst_user_eer": "people:WorstUserEer",
        "worst_tenth_eer": "people:WorstTenthEer",
        "gini": "people:Gini",
        "cllr": "calibration:Cllr",
        "min_cllr": "calibration:MinCllr",
        "d_prime": "calibration:DPrime",
        "fnir": "open_set:Fnir",
        "fpir": "open_set:Fpir",
        "fnir_at_fpir": "open_set:FnirAtFpir",
        "precision": "alarms:Precision",
        "recall": "alarms:Recall",
        "rank": "ranks:Rank",
        "pool": "ranks:Pool",
    },
}
