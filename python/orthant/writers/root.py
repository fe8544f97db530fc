"""ROOT, through uproot: a TTree for each table, or an RNTuple if it nests deeper than uproot's TTrees can."""

import itertools
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import awkward as ak
import pyarrow as pa
import pyarrow.compute as pc
import uproot

from ..messages import Note
from .channel import Channel
from .histograms import histograms_of
from .tables import batches_of, schema_of


def _layout_of(array: pa.Array) -> Any:
    """A null float becomes NaN, and any other null 0."""
    if pa.types.is_list(array.type):
        return ak.contents.ListOffsetArray(ak.index.Index64(array.offsets.to_numpy()), _layout_of(array.values))
    array = array.cast(pa.bool_()) if pa.types.is_null(array.type) else array
    if pa.types.is_string(array.type):
        return ak.drop_none(ak.from_arrow(array.cast(pa.large_string())), highlevel=False)
    if array.null_count:
        array = pc.fill_null(array, pa.scalar(float("nan") if pa.types.is_floating(array.type) else 0).cast(array.type))
    return ak.contents.NumpyArray(array.to_numpy(zero_copy_only=False))


def _has_nulls(array: pa.Array) -> bool:
    """Other than floats, for which NaN stands."""
    if array.null_count and not pa.types.is_floating(array.type):
        return True
    return pa.types.is_list(array.type) and _has_nulls(array.values)


def _prefix(column: Note) -> str:
    return str(column["name"]).partition("_")[0]


def _counters(columns: list[Note]) -> dict[str, str]:
    """The lists of a collection share its counter: nJet for Jet_pt and Jet_eta. Any other list has its own."""
    # Equal digests mean equal contents, so a column that holds the lengths is their counter. Computed lists have none.
    taken = {column["name"]: None if column["depth"] else column["digest"] or None for column in columns}
    lists = [column for column in columns if column["depth"]]
    members, counters = Counter(map(_prefix, lists)), {}
    for column in lists:
        name, lengths = column["name"], column["digest"] or object()
        is_member = not column["stray"] and (column["digest"] or members[_prefix(column)] == 1)
        choices = itertools.chain(
            [f"n{_prefix(column)}"] if is_member else [], (f"n{name}{'_' * more}" for more in itertools.count())
        )
        counters[name] = next(choice for choice in choices if taken.setdefault(choice, lengths) == lengths)
    return counters


def _counted(batch: pa.RecordBatch, members: dict[str, str]) -> Iterator[tuple[str, pa.Array]]:
    """Where a file lacked nJet, it is the length of Jet, as in a query. ``members`` has a list of each collection."""
    for name, array in zip(batch.schema.names, batch.columns, strict=True):
        lacks_counts = array.null_count and name in members and pa.types.is_integer(array.type)
        yield name, pc.coalesce(array, batch[members[name]].value_lengths().cast(array.type)) if lacks_counts else array


def _write_table(file: Any, table: Note, channel: Channel) -> None:
    def arrays_of(batch: pa.RecordBatch) -> Iterator[tuple[str, Any]]:
        for name, array in _counted(batch, members):
            # The only nulls of a query's results are the extremes of no values, beside a count of 0.
            if _has_nulls(array) and not table["of_results"]:
                raise ValueError(
                    f"'{name}' is missing in some rows, which ROOT cannot show; leave it out with --columns, "
                    "give it a value there with define and row.get(), or write .parquet"
                )
            yield name, ak.Array(_layout_of(array))

    schema, columns = schema_of(table), table["columns"]
    members = {f"n{_prefix(column)}": column["name"] for column in columns if column["depth"] and not column["stray"]}
    empty = dict(arrays_of(pa.record_batch([pa.array([], field.type) for field in schema], schema=schema)))
    title = table["attributes"].get("title")
    title = title if isinstance(title, str) else ""
    # ROOT parses a branch's name for its type and shape.
    if any(c["depth"] + (c["dtype"] == "string") > 1 or re.search(r"[\[\]/:]", c["name"]) for c in columns):
        target, own = file.mkrntuple(table["table"], ak.zip(empty, depth_limit=1).layout.form, title), set()
    else:
        counters = _counters(columns)
        own = set(counters.values())  # uproot fills these itself
        types = {name: array.type.content for name, array in empty.items() if name not in own}
        target = file.mktree(table["table"], types, title=title, counter_name=counters.__getitem__)
    for batch in batches_of(table, channel):
        target.extend({name: array for name, array in arrays_of(batch) if name not in own})


def write(path: str, request: Note, channel: Channel) -> None:
    pa.set_cpu_count(request["threads"])
    names: set[str] = set()

    def claim(name: str) -> str:
        """In a key, these characters would name a folder, a file or a cycle."""
        name = re.sub("[/:;]", "_", name)
        if name in names:
            raise ValueError(f"two objects would be called '{name}'; rename a result")
        names.add(name)
        return name

    with Path(path).open("w+b") as handle, uproot.recreate(handle, compression=uproot.ZLIB(1)) as file:
        for table in channel.notes("table"):
            if table["edges"] is None:
                _write_table(file, table | {"table": claim(table["table"])}, channel)
            else:
                for name, histogram in histograms_of(table, channel):
                    file[claim(name)] = histogram
