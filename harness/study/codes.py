"""Participants' codes, and the names that stand for them in the recordings."""

import base64
import hashlib
import re
import secrets
import unicodedata

from samehand.errors import InputError

ALPHABET = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"  # without letters that pass for digits


def new_code(token: object = None) -> str:
    """A page's random token always gives the same code, so that its request can be repeated."""
    if token is None:
        token = secrets.token_hex(16)
    if not isinstance(token, str) or not re.fullmatch("[0-9a-f]{32}", token):
        raise InputError("`token` must be 32 hexadecimal digits.")
    digest = hashlib.sha256(token.encode()).digest()
    return tidy("".join(ALPHABET[byte % len(ALPHABET)] for byte in digest[:16]))


def tidy(code: object) -> str:
    """A code as it was given out, however it was typed."""
    typed = unicodedata.normalize("NFKC", str(code))  # an input method may give wide letters
    plain = re.sub(r"[\Wー]", "", typed).upper().translate(str.maketrans("OIL", "011"))
    if not re.fullmatch(f"[{ALPHABET}]{{16}}", plain):
        raise InputError("A code has 16 letters and digits, in four groups.")
    return "-".join(re.findall("....", plain))


def user_of(code: object) -> str:
    """The name in the recordings, from which the code cannot be worked out."""
    digest = hashlib.sha256(tidy(code).encode()).digest()
    return "p-" + base64.b32encode(digest[:10]).decode().lower()
