"""Seeded generators of raw events, for trying things out and as stand-ins for absent corpora."""

PLUGINS = {
    "dataset": {
        "synthetic": "datasets:Synthetic",
        "synthetic-study": "datasets:Study",
        "synthetic-portal": "datasets:Portal",
    }
}
