"""Metrics, their intervals, and tests between systems."""
