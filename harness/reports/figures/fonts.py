"""Finds installed fonts for the letters that matplotlib's own lacks."""

from contextlib import suppress
from functools import cache

from matplotlib import rcParams
from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font


def families_for(text: str) -> tuple[list[str], str]:
    """The families to draw it in, the usual one first; and the letters that none has."""
    usual = list(rcParams["font.family"])
    lacking = "".join(sorted({c for c in text if not c.isascii() and c.isprintable()}))
    for family in usual:
        lacking = _lacking(findfont(FontProperties(family=[family])), lacking)
    further, lacking = _covering(lacking)
    return [*usual, *further], lacking


@cache
def _covering(lacking: str) -> tuple[tuple[str, ...], str]:
    plain = [f for f in fontManager.ttflist if f.style == "normal" and f.weight in (400, "normal")]
    found = []
    # Last Resort has a box for every letter.
    for font in sorted(plain, key=lambda font: ("Sans" not in font.name, font.name)):
        if lacking and "Last Resort" not in font.name:
            with suppress(OSError, RuntimeError):  # it is gone, or FreeType cannot read it
                if (rest := _lacking(font.fname, lacking)) != lacking:
                    found.append(font.name)
                    lacking = rest
    return tuple(found), lacking


def _lacking(path: str, letters: str) -> str:
    return "".join(c for c in letters if not get_font(path).get_char_index(ord(c)))
