"""Reads users' own tables of events, keystrokes, visits and features."""
