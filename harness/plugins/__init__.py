"""Plugin interfaces, and how plugins are named, found and checked."""
