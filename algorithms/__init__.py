"""Features, classifiers and voting schemes. Each subpackage lists its own in PLUGINS."""
