"""The regression gate: a suite against its baseline and limits."""
