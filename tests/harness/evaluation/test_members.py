import io
from zipfile import BadZipFile

import numpy as np
import pytest

from samehand.evaluation.members import Members

ARRAYS = {
    "scalar": np.array(1.5),
    "none": np.empty((0, 2), np.int32),
    "by column": np.asfortranarray(np.arange(6).reshape(2, 3)),
    "名前": np.array(["a", "bc"]),
}


def archive(**arrays):
    np.savez(content := io.BytesIO(), **arrays)
    return content.getvalue()


def test_arrays_are_read_in_any_order_as_numpy_saved_them():
    members = Members(io.BytesIO(archive(**ARRAYS)))
    for name in [*reversed(ARRAYS), *ARRAYS]:
        np.testing.assert_array_equal(members.array(f"{name}.npy"), ARRAYS[name], strict=True)
    with pytest.raises(BadZipFile, match="missing"):
        members.read("absent")


def test_objects_are_never_unpickled():
    with pytest.raises(ValueError, match="OBJECT"):
        Members(io.BytesIO(archive(a=np.array([{}])))).array("a.npy")


def test_no_flipped_bit_changes_what_is_read():
    whole, refused = archive(a=np.arange(3)), 0
    for place in range(len(whole)):
        content = bytearray(whole)
        content[place] ^= 4
        try:
            assert Members(io.BytesIO(content)).array("a.npy").tolist() == [0, 1, 2]
        except BadZipFile:
            refused += 1
    assert refused > 150
