"""Corpus readers and generators. Each subpackage lists its own in PLUGINS."""
