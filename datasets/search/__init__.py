"""Search logs: documents, each person's past queries, and later queries rated on five levels."""

PLUGINS = {
    "dataset": {
        "nfcorpus": "nfcorpus:NfCorpus",
        "cranfield": "cranfield:Cranfield",
        "search-log": "log:SearchLog",
        "synthetic-search": "synthetic:SyntheticSearch",
    }
}
