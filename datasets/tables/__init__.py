"""Reads users' own tables of events, keystrokes, visits and features."""

PLUGINS = {"dataset": {"files": "files:Files"}}
