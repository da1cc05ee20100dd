"""A model of how a person moves and clicks a mouse."""

PLUGINS = {"algorithm": {"pointer-llr": "llr:PointerLlr"}}
