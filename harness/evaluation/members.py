"""Reads members of the store's archives, several times quicker than zipfile and np.load."""

import io
import struct
import zlib
from functools import lru_cache
from typing import Any, BinaryIO
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray

_LOCAL = struct.Struct("<4s10xIIIHH")  # signature, CRC, two sizes, lengths of name and extra field
_END = 22  # bytes of the archive's last record


class Members:
    """Of an uncompressed zip file. They are found by their local headers, only as far as needed:
    zipfile parses the whole directory first, which is most of a leaderboard's time."""

    def __init__(self, file: BinaryIO) -> None:
        self._last = file.seek(-_END, io.SEEK_END) - _LOCAL.size
        if file.read(4) != b"PK\5\6":
            raise BadZipFile("it is cut short")
        self._file, self._next = file, 0
        self._found: dict[str, tuple[int, int, int]] = {}

    def read(self, name: str) -> bytes:
        while name not in self._found:
            self._find_next()
        start, size, checksum = self._found[name]
        self._file.seek(start)
        if zlib.crc32(content := self._file.read(size)) != checksum:
            raise BadZipFile("a checksum is wrong")
        return content

    def array(self, name: str) -> NDArray[Any]:
        """That of an .npy member, read-only."""
        content = self.read(name)
        start = 10 + int.from_bytes(content[8:10], "little")
        shape, by_column, kind = _header(content[8:start])
        values = np.frombuffer(content, kind, offset=start)
        return values.reshape(shape, order="F" if by_column else "C")

    def _find_next(self) -> None:
        self._file.seek(self._next)
        signature, checksum, size, _, letters, extra = _LOCAL.unpack(self._file.read(_LOCAL.size))
        if signature != b"PK\3\4":
            raise BadZipFile("a part is missing")
        rest = self._file.read(letters + extra)
        if size == 0xFFFFFFFF:  # ZIP64's extra field has it
            size = int.from_bytes(rest[letters + 12 : letters + 20], "little")
        start = self._next + _LOCAL.size + len(rest)
        if start + size > self._last:
            raise BadZipFile("a size is wrong")
        self._found[rest[:letters].decode()], self._next = (start, size, checksum), start + size


@lru_cache(maxsize=1024)
def _header(text: bytes) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    return np.lib.format.read_array_header_1_0(io.BytesIO(text))
