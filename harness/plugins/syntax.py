"""Parses Python source on any thread."""

import ast
import gc
from threading import RLock

_LOCK = RLock()


def parsed(source: str | bytes, mode: str = "exec") -> ast.AST:
    """As `ast.parse`, which in Python 3.11 raises SystemError if another parse interrupts it.

    Only a garbage collection can let one in, so none runs meanwhile.
    """
    with _LOCK:
        collecting = gc.isenabled()
        gc.disable()
        try:
            return ast.parse(source, mode=mode)
        finally:
            if collecting:
                gc.enable()
