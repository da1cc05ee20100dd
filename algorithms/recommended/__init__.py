"""The system to use when there is no time to choose one."""

PLUGINS = {"algorithm": {"recommended": "recommended:Recommended"}}
