"""Score files from other systems, measured like the results of our own."""
