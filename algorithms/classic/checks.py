"""What the classifiers ask of their parameters and their data."""

from samehand.core.arrays import Ints
from samehand.errors import InputError, NotApplicable


def within(name: str, value: float, low: float, high: float) -> None:
    if not low <= value <= high:
        raise InputError(f"{name} must be between {low:,} and {high:,}, not {value}.")


def count_rivals(users: Ints) -> int:
    """The number of users, for a classifier that learns to tell them apart."""
    if users[-1] == 0:
        raise NotApplicable("needs at least two people enrolled together")
    return int(users[-1]) + 1
