"""Checks of parameters."""

from samehand.errors import InputError
from samehand.plugins.interfaces import Plugin


def require(plugin: Plugin, **ranges: tuple[float, float]) -> None:
    for name, (low, high) in ranges.items():
        if not low <= getattr(plugin, name) <= high:
            raise InputError(f"The parameter {name} must be between {low:g} and {high:g}.")
