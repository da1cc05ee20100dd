"""A study, served to browsers, that records how people type and point."""
