"""`samehand.data`: describe, fetch and generate data."""

from samehand.data.fetch import fetch
from samehand.data.generate import generate
from samehand.data.info import info

__all__ = ["fetch", "generate", "info"]
