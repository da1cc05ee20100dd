"""What the classifiers ask of their data."""

from samehand.core.arrays import Ints
from samehand.errors import NotApplicable


def count_rivals(users: Ints) -> int:
    """The number of users, for a classifier that learns to tell them apart."""
    if users[-1] == 0:
        raise NotApplicable("needs at least two people enrolled together")
    return int(users[-1]) + 1
