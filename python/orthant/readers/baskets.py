"""Branches of numbers, or of lists of them, straight from their baskets: one copy, where uproot's arrays take five."""

from typing import Any

import numpy as np
import pyarrow as pa
import uproot


def _basket_offsets(branch: Any, number: int, basket: Any, values: int, itemsize: int) -> Any:
    """Where each list starts among a basket's values, or None.

    ROOT may leave offsets out, since the counter branch implies them. uproot then fails if that has other baskets.
    """
    if basket.byte_offsets is not None:
        return basket.byte_offsets // itemsize
    if branch.count_branch is None:
        return None
    start, stop = branch.entry_offsets[number : number + 2]
    counts = branch.count_branch.array(entry_start=start, entry_stop=stop, library="np", array_cache=None)
    return np.concatenate([[0], np.cumsum(counts, dtype=np.int64)]) if counts.sum() == values else None


def plain_array(branch: Any, start: int, stop: int) -> pa.Array | None:
    """None for any other branch, and for baskets that are not as expected: uproot reads those, or says why not."""
    kind = branch.interpretation
    is_list = type(kind) is uproot.AsJagged and not kind.header_bytes
    number = kind.content if is_list else kind
    if type(number) is not uproot.AsDtype or number.from_dtype.kind not in "biuf" or start == stop:
        return None
    stored, ends = number.from_dtype, branch.entry_offsets
    pieces, offsets, count = [], np.zeros(stop - start + 1 if is_list else 0, np.int64), 0
    if stop > ends[-1]:
        return None
    for i in range(int(np.searchsorted(ends, start, "right")) - 1, int(np.searchsorted(ends, stop))):
        basket, rows = branch.basket(i), ends[i + 1] - ends[i]
        first, last = max(start, ends[i]) - ends[i], min(stop, ends[i + 1]) - ends[i]
        if len(basket.data) % stored.itemsize:
            return None
        values = basket.data.view(stored)
        starts = _basket_offsets(branch, i, basket, len(values), stored.itemsize) if is_list else None
        if not is_list and len(values) == rows:
            pieces.append(values[first:last])
        elif starts is not None and len(starts) == rows + 1:
            own = starts[first : last + 1]
            if not 0 <= own[0] <= own[-1] <= len(values):
                return None
            pieces.append(values[own[0] : own[-1]])
            np.add(own, np.int64(count - int(own[0])), out=offsets[ends[i] + first - start :][: len(own)])
            count += len(pieces[-1])
        else:
            return None
    flat = pa.array(np.concatenate(pieces, dtype=stored.newbyteorder("=")))
    return pa.LargeListArray.from_arrays(offsets, flat) if is_list else flat
