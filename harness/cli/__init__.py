"""The command line: thin shells over the Python functions of the same names."""
