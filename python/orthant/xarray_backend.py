"""``xarray.open_dataset(location, engine="orthant")``: a grid whose slices read only their own leaves."""

import ctypes
import itertools
import os
import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray
from xarray.backends import BackendArray, BackendEntrypoint
from xarray.core import indexing

from .calls import Call
from .errors import DataError, UsageError
from .library import ArrowArray, ArrowSchema
from .opened import Opened, open_location, opened_of
from .writers.channel import plain_attributes

# The engine has applied these already, and the last is that of the first file alone.
STORAGE = {
    "_FillValue",
    "missing_value",
    "scale_factor",
    "add_offset",
    "_Unsigned",
    "valid_range",
    "valid_min",
    "valid_max",
    "actual_range",
}


def _runs(wanted: NDArray[Any], leaf: int) -> list[tuple[slice, NDArray[Any]]]:
    """Rising steps, cut wherever a whole leaf lies between two: each run's place among them, and its steps."""
    cuts = [0, *(np.flatnonzero(np.diff(wanted // leaf) > 1) + 1), len(wanted)]
    return [(slice(start, end), wanted[start:end]) for start, end in itertools.pairwise(cuts)]


class LazyVariable(BackendArray):
    def __init__(self, dataset: Opened, described: dict[str, Any]) -> None:
        self._dataset, self._name, self._leaf_shape = dataset, described["name"], described["leaf_shape"]
        self.shape = tuple(dataset.sizes[name] for name in described["dimensions"])
        kind = described["type"]
        if kind == "int64" and (described["max"] or 0) >= 2**63 and isinstance(described["max"], float):
            kind = "uint64"  # some of its files had that type
        # A variable that is still in its file has not been counted.
        has_gaps = (
            (STORAGE - {"actual_range"}) & described["attributes"].keys()
            if described["missing"] is None
            else described["missing"]
        )
        self.dtype = np.dtype(object if kind.startswith("str") else float if has_gaps and "float" not in kind else kind)

    def __getitem__(self, key: Any) -> Any:
        return indexing.explicit_indexing_adapter(key, self.shape, indexing.IndexingSupport.OUTER, self._read)

    def _box(self, start: list[int], size: list[int]) -> NDArray[Any]:
        import pyarrow as pa

        handle, schema, array = self._dataset.handle, ArrowSchema(), ArrowArray()
        call, box = Call("read", handle), [(ctypes.c_uint64 * len(start))(*numbers) for numbers in (start, size)]
        call.once(
            "ort_dataset_read_box", handle, self._name, len(start), *box, call.options, schema.address, array.address
        )
        values = pa.Array._import_from_c(array.address, schema.address)
        if values.null_count and self.dtype.kind in "iub":
            raise DataError(f"'{self._name}' has missing cells, which {self.dtype} cannot hold; open it again")
        if pa.types.is_integer(values.type) and values.type != pa.from_numpy_dtype(self.dtype):
            try:
                values = values.cast(pa.from_numpy_dtype(self.dtype))
            except pa.ArrowInvalid:
                raise DataError(
                    f"'{self._name}' has integers that {self.dtype} would change; export it to a file"
                ) from None
        if values.null_count or self.dtype.kind in "bO":
            return values.to_numpy(zero_copy_only=False, writable=True).astype(self.dtype).reshape(size)  # type: ignore[no-any-return]
        # The memory is this array's alone, so it may be written to, as xarray's users expect.
        memory = (ctypes.c_char * values.buffers()[1].size).from_address(values.buffers()[1].address)
        vars(memory)["owner"] = values
        return np.frombuffer(memory, values.type.to_pandas_dtype()).astype(self.dtype, copy=False).reshape(size)

    def _run(self, steps: list[NDArray[Any]]) -> NDArray[Any]:
        values = self._box([int(own[0]) for own in steps], [int(own[-1] - own[0]) + 1 for own in steps])
        for d, own in enumerate(steps):
            if len(own) != values.shape[d] or (np.diff(own) != 1).any():
                values = values.take(own - own[0], d)
        return values

    def _read(self, key: tuple[Any, ...]) -> NDArray[Any]:
        wanted = [
            np.arange(*part.indices(n)) if isinstance(part, slice) else np.asarray(part) % n
            for part, n in zip(key, self.shape, strict=True)
        ]
        shape = [len(steps) for steps in wanted if steps.ndim]
        wanted = [np.atleast_1d(steps) for steps in wanted]
        values = np.empty([len(steps) for steps in wanted], self.dtype)
        if values.size:
            for box in itertools.product(*map(_runs, wanted, self._leaf_shape)):
                part = self._run([steps for _, steps in box])
                if part.size == values.size:
                    return part.reshape(shape)
                values[tuple(place for place, _ in box)] = part
        return values.reshape(shape)


class Backend(BackendEntrypoint):
    description = "Grids in Orthant datasets"

    def guess_can_open(self, filename_or_obj: Any) -> bool:
        return isinstance(filename_or_obj, str | os.PathLike) and bool(
            re.search(r"\.ort/*(@[0-9]+)?(#[\w.-]+)?$", os.fsdecode(filename_or_obj))
        )

    def open_dataset(
        self,
        filename_or_obj: Any,
        *,
        drop_variables: str | Iterable[str] | None = None,
        decode_times: Any = True,
        decode_coords: Any = True,
        decode_timedelta: Any = None,
    ) -> xr.Dataset:
        given = filename_or_obj
        dataset = given if isinstance(given, Opened) else opened_of(given) or open_location(given)
        if not dataset.is_grid:
            raise UsageError(f"'{dataset.shown}' holds events, not a grid; Dataset.arrays reads those")
        variables = {}
        for described in dataset.info["variables"]:
            attributes = plain_attributes(described["attributes"])
            variables[described["name"]] = xr.Variable(
                described["dimensions"],
                indexing.LazilyIndexedArray(LazyVariable(dataset, described)),
                {key: value for key, value in attributes.items() if key not in STORAGE},
            )
        return xr.decode_cf(
            xr.Dataset(variables, attrs=plain_attributes(dataset.info["attributes"])),
            mask_and_scale=False,
            drop_variables=drop_variables,
            decode_times=decode_times,
            decode_coords=decode_coords,
            decode_timedelta=decode_timedelta,
        )


def open_grid(dataset: Opened, /, **options: Any) -> xr.Dataset:
    return xr.open_dataset(dataset, engine=Backend, **options)  # type: ignore[arg-type]
