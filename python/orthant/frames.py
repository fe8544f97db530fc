"""A result as a pandas frame or an xarray object, with its names and units."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from .errors import UsageError
from .groups import LISTINGS, ResultBatch, key_axes, key_values, note_of, plain_values, spread, without_flows
from .writers.channel import plain_attributes

if TYPE_CHECKING:
    import pandas as pd

    from .locators import Locators


def main_field(result: ResultBatch) -> str | None:
    if result.type == "count":
        return "sumw" if "sumw" in result.fields else "count"
    return {"total": "sum", "mean": "mean", "hist": "values", "quantiles": "values"}.get(result.type)


def attributes_of(result: ResultBatch, position: int) -> dict[str, Any]:
    return plain_attributes(note_of(result.batch.field(position)).get("attributes", {}))


def label(name: str, attributes: dict[str, Any]) -> str:
    units = attributes.get("units")
    return f"{name} [{units}]" if units not in (None, "", "1") and " since " not in str(units) else name


def input_label(result: ResultBatch, i: int) -> str:
    """An expression has no name of its own, so the only one goes by its result's."""
    inputs = result.note["inputs"]
    name = result.name if len(inputs) == 1 else "xyz"[i]
    return label(inputs[i]["attributes"].get("long_name") or inputs[i]["name"] or name, inputs[i]["attributes"])


def bin_names(result: ResultBatch) -> list[str]:
    names: list[str] = []
    for letter, given in zip("xyz", result.note["inputs"], strict=False):
        name = given["name"] or letter
        while name in (*result.by, *result.fields, *names):
            name += "_"
        names.append(name)
    return names


def _inner_axes(result: ResultBatch) -> dict[str, Any]:
    if result.type == "hist":
        import pandas as pd

        bins = [pd.IntervalIndex.from_breaks(edges, closed="left") for edges in result.edges]
        return dict(zip(bin_names(result), bins, strict=True))
    return {"quantile": np.array(result.note["levels"], float)} if result.type == "quantiles" else {}


def _listed(result: ResultBatch) -> pd.DataFrame:
    import pandas as pd

    batch, columns, lengths = result.batch, {}, np.zeros(result.batch.num_rows, int)
    for field, column in list(zip(batch.schema, batch.columns, strict=True))[len(result.by) :]:
        if isinstance(column, pa.LargeListArray):
            items, lengths = column.flatten(), column.value_lengths().to_numpy()
            is_nested = isinstance(items, pa.LargeListArray)
            columns[field.name] = items.to_numpy(zero_copy_only=False) if is_nested else plain_values(items, field)
    keys = [np.repeat(key_values(result, k), lengths) for k in range(len(result.by))]
    return pd.DataFrame(columns, index=_index(keys, result.by), copy=False)


def _index(levels: list[Any], names: tuple[str, ...]) -> Any:
    import pandas as pd

    if len(levels) > 1:
        return pd.MultiIndex.from_arrays(levels, names=names)
    return pd.Index(levels[0], name=names[0]) if levels else None


def to_pandas(result: ResultBatch) -> pd.DataFrame:
    import pandas as pd

    if result.type in LISTINGS:
        return _listed(result)
    batch, inner, keys = result.batch, _inner_axes(result), len(result.by)
    shape = (batch.num_rows, *map(len, inner.values()))
    places = np.indices(shape).reshape(len(shape), -1)
    levels = [key_values(result, k)[places[0]] for k in range(keys)]
    levels += [steps[place] for steps, place in zip(inner.values(), places[1:], strict=True)]
    columns = {}
    for i, name in enumerate(result.fields):
        values = plain_values(batch.column(keys + i), batch.field(keys + i))
        if values.ndim == len(shape):
            columns[name] = values[
                (slice(None), *[slice(1, -1)] * len(inner)) if result.type == "hist" else ...
            ].ravel()
    return pd.DataFrame(columns, index=_index(levels, (*result.by, *inner)), copy=False)


def to_xarray(result: ResultBatch, field: str | None, locators: Locators | None) -> Any:
    import xarray as xr

    if result.type in LISTINGS:
        listing = xr.Dataset.from_dataframe(_listed(result).reset_index(drop=not result.by).rename_axis("row"))
        for name in listing.data_vars:
            listing[name].attrs = attributes_of(result, result.position(str(name)))
        return listing[field] if field else listing
    axes = key_axes(result)
    coordinates: dict[str, Any] = {}
    for k, (name, (steps, _)) in enumerate(zip(result.by, axes, strict=True)):
        attributes = attributes_of(result, k)
        if "calendar" in note_of(result.batch.field(k)):
            attributes = {key: value for key, value in attributes.items() if key not in ("units", "calendar")}
        coordinates[name] = (name, steps, attributes)
    inner = _inner_axes(result)
    if len({*result.by, *inner}) < len(result.by) + len(inner):
        raise UsageError(f"two dimensions of '{result.name}' have one name; name the keys, as in by={{'a': ...}}")

    keys = {dimension: (result.by[k], axes[k][0]) for dimension, k in result.dimensions.items()}
    located = locators.at(keys) if locators else {}
    located = {
        name: own for name, own in located.items() if name not in (*result.by, *inner, *result.fields, result.name)
    }
    mappings = [name for name, own in located.items() if "grid_mapping_name" in own.attrs]
    more = {"grid_mapping": mappings[0]} if mappings else {}
    if result.lossy:
        more["lossy"] = json.dumps(result.lossy)

    def variable(name: str) -> xr.DataArray:
        values, own = spread(result, name, axes), dict(coordinates)
        if values.ndim > len(axes):
            values = without_flows(values, len(inner)) if result.type == "hist" else values
            for (dimension, steps), given in zip(inner.items(), result.note["inputs"], strict=True):
                attributes = plain_attributes(given["attributes"]) if result.type == "hist" else {}
                own[dimension] = (dimension, np.asarray(getattr(steps, "mid", steps)), attributes)
        return xr.DataArray(values, own | located, list(own), name, attributes_of(result, result.position(name)) | more)

    if field:
        return variable(field)
    main = main_field(result)
    return variable(main).rename(result.name) if main else xr.Dataset({name: variable(name) for name in result.fields})
