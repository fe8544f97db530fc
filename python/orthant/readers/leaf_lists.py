"""Branches with several leaves of fixed sizes, as in ``tracks/I:position[3]/F``. uproot fails on their arrays."""

import math
import re
from typing import Any

import numpy as np
import pyarrow as pa
import uproot

_NUMBERS = {"B": "i1", "S": "i2", "I": "i4", "L": "i8", "G": "i8", "F": "f4", "D": "f8", "O": "b1"}


def leaf_list_type(branch: Any) -> np.dtype[np.void] | None:
    """One entry as it lies in a basket. None for any other branch."""
    leaves, members = branch.member("fLeaves"), []
    if len(leaves) < 2 or branch.classname != "TBranch":
        return None
    for leaf in leaves:
        number = _NUMBERS.get(leaf.classname.removeprefix("TLeaf"))
        shape = tuple(map(int, re.findall(r"\[(\d+)\]", leaf.member("fTitle"))))
        if not number or leaf.member("fLeafCount") is not None or math.prod(shape) != leaf.member("fLen"):
            return None
        number = number.replace("i", "u") if leaf.member("fIsUnsigned") else number
        members.append((str(leaf.member("fName")), ">" + number, shape))
    return np.dtype(members)


def _nested(values: np.ndarray[Any, Any]) -> pa.Array:
    array = pa.array(values.astype(values.dtype.newbyteorder("=")).ravel())
    for size in reversed(values.shape[1:]):
        array = pa.FixedSizeListArray.from_arrays(array, size)
    return array


def leaf_list_array(branch: Any, entry: np.dtype[np.void], start: int, stop: int) -> pa.Array:
    as_bytes = uproot.AsDtype(np.dtype((np.uint8, (entry.itemsize,))))
    stored = branch.array(as_bytes, start, stop, library="np", array_cache=None) if start < stop else b""
    entries, names = np.frombuffer(stored, entry), entry.names or ()
    return pa.StructArray.from_arrays([_nested(entries[name]) for name in names], names)
