"""ROOT files: TTree and RNTuple, through uproot."""

import functools
import os
import re
import threading
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import awkward as ak
import pyarrow as pa
import uproot

from ..environment import environment_fault
from .baskets import plain_array
from .leaf_lists import leaf_list_array, leaf_list_type
from .request import BadFileError, MismatchError, Request, UsualTable, flat_name
from .root_tables import choose_table, table_keys
from .source import Source, cannot_hold, make_batch
from .spans import Span, span_batches

USUAL_FIELD_BYTES = 32  # in one entry


def _text(title: str | None) -> str:
    return (title or "").encode(errors="replace").decode()


def _wanted(name: str, form: Any, request: Request) -> bool:
    # A list, not any(): every pattern that matches must be seen to match.
    columns = [flat_name(f"{name}.{inner}" if inner else name) for inner in form.columns() or [""]]
    return bool([column for column in columns if request.wants(column)])


def _leave_out(name: str, why: str, source: Source, request: Request) -> None:
    if request.wants(flat_name(name)):
        source.left_out[flat_name(name)] = why


def _raise_if_environment(error: Exception) -> None:
    if environment_fault(error):
        raise error


def _arrow(array: Any) -> pa.Array:
    return ak.to_arrow(array, extensionarray=False)


def _branch_name(branch: Any) -> str:
    """A split object's members are named with or without their parents; here, always with."""
    name = re.sub(r"(\[\w*\])+$", "", branch.name).rstrip(".")
    if not isinstance(branch.parent, uproot.TBranch):
        return name
    own = branch.parent.name.rstrip(".")
    return f"{_branch_name(branch.parent)}.{name.removeprefix(own + '.')}"


def _data_branches(tree: Any) -> list[Any]:
    """A parent's members hold its data, and TObject's bookkeeping is no data."""
    leaves = (branch for branch in tree.itervalues(recursive=True) if not branch.branches)
    return [branch for branch in leaves if not _branch_name(branch).endswith((".fUniqueID", ".fBits"))]


def _named_branches(tree: Any, source: Source, request: Request) -> dict[str, Any]:
    """Of branches with one name, the first. ``w[0]`` and ``w[1]`` keep the brackets that tell them apart."""
    alike: dict[str, list[Any]] = {}
    for branch in _data_branches(tree):
        alike.setdefault(_branch_name(branch), []).append(branch)
    named: dict[str, Any] = {}
    for stem, branches in alike.items():
        indices = ["".join(branch.name.partition("[")[1:]) for branch in branches]
        for branch, index in zip(branches, indices, strict=True):
            name = stem + index if len(set(indices)) > 1 else stem
            if not request.may_want_under(name):
                continue
            if named.setdefault(name, branch) is not branch and request.wants(flat_name(name)):
                source.repeated.add(flat_name(name))
    return named


def _tree_rows(path: str, tree: Any) -> int:
    """A tree whose branches were filled one by one may never have been told its entries."""
    rows, counts = int(tree.num_entries), {int(branch.num_entries) for branch in tree.branches}
    if rows in counts and rows:
        return rows
    counts = {int(branch.num_entries) for branch in _data_branches(tree)} - {0}
    if not rows and len(counts) > 1:
        raise MismatchError(f"'{path}': its tree has no entries, and its branches have different numbers of them")
    if counts and max(counts) < rows:
        raise BadFileError(path, f"it claims {rows} rows and holds {max(counts)}")
    return rows or max(counts, default=0)


def _branch_form(branch: Any) -> Any:
    if entry := leaf_list_type(branch):
        return ak.from_arrow(leaf_list_array(branch, entry, 0, 0)).layout.form
    return branch.interpretation.awkward_form(branch.file)


def _wanted_branches(tree: Any, source: Source, request: Request) -> dict[str, Any]:
    branches = {}
    # A tree may have been cut short on purpose, and then every branch is longer.
    fitting = min((n for branch in _data_branches(tree) if (n := branch.num_entries) >= source.rows), default=0)
    for name, branch in _named_branches(tree, source, request).items():
        try:
            if not _wanted(name, _branch_form(branch), request):
                continue
        except Exception as error:  # the tree's record has been read, so this is a type that uproot does not know
            _raise_if_environment(error)
            _leave_out(
                name, cannot_hold(branch.title if branch.typename == "unknown" else branch.typename), source, request
            )
            continue
        if branch.num_entries != fitting or fitting < source.rows:
            # It was switched off or added on the way, and nothing says to which events its entries belong.
            source.left_out[flat_name(name)] = f"it has {branch.num_entries} entries for {source.rows} events"
            continue
        branches[name] = branch
        if branch.count_leaf is not None:
            source.counters[name] = id(branch.count_leaf)
        # Most titles only repeat the name, as in Jet_pt[nJet]/F.
        if re.sub(r"(\[.*\])?(/\w)?$", "", _text(branch.title)) not in ("", branch.name, name.rpartition(".")[2]):
            source.titles[flat_name(name)] = _text(branch.title)
    return branches


def _holds_sound_objects(branch: Any) -> bool:
    """Some ways of streaming an object show only in the data, and uproot then fails as it does on damage.

    Real damage shows first, when a basket is decompressed: this raises then.
    """
    if re.fullmatch(r"(u?int\d+_t|float|double|bool)(\[\d*\])*", branch.typename):
        return False
    for number in range(branch.num_baskets):
        branch.basket(number)
    return True


def _tree_spans(tree: Any, source: Source, request: Request) -> Iterator[Span]:
    """Spans end with baskets of the largest branch, since a basket that is cut is decompressed twice."""
    branches = _wanted_branches(tree, source, request)

    def read(start: int, stop: int, name: str) -> pa.Array | None:
        branch = branches[name]
        if entry := leaf_list_type(branch):
            return leaf_list_array(branch, entry, start, stop)
        if (plain := plain_array(branch, start, stop)) is not None:
            return plain
        try:
            return _arrow(branch.array(entry_start=start, entry_stop=stop, array_cache=None))
        except Exception as error:
            _raise_if_environment(error)
            if not _holds_sound_objects(branch):
                raise
            if start or request.exact:  # it has been promised
                raise MismatchError(
                    f"'{source.path}': uproot cannot read the {branch.typename} in branch '{name}'; "
                    "build a dataset without it, with --columns"
                ) from None
            _leave_out(name, cannot_hold(branches.pop(name).typename), source, request)
            return None

    largest = max(branches.values(), key=lambda branch: branch.uncompressed_bytes, default=None)
    row_bytes = sum(max(branch.uncompressed_bytes / max(source.rows, 1), 1) for branch in branches.values())
    ends = [] if largest is None else [int(end) for end in largest.entry_offsets if end < source.rows]
    start = 0
    for stop in [*ends, source.rows]:
        size = int((stop - start) * row_bytes)
        if size >= request.batch_bytes or stop == source.rows:
            yield Span(stop - start, size, list(branches), functools.partial(read, start, stop))
            start = stop


def _wanted_fields(ntuple: Any, source: Source, request: Request) -> list[str]:
    shown = {field.record.source_field_id for field in ntuple.fields}
    names = []
    for field in ntuple.fields:
        # ROOT's importer hides each collection under such a name, and shows its columns again as Jet_pt.
        if re.fullmatch(r"_collection\d+", field.name) and field.field_id in shown:
            continue
        if not request.may_want_under(field.name):
            continue
        try:
            if not _wanted(field.name, field.to_akform()[0].contents[0], request):
                continue
        except Exception as error:  # the header has a checksum, so this is a type that uproot does not know
            _raise_if_environment(error)
            _leave_out(field.name, cannot_hold(field.typename), source, request)
            continue
        names.append(field.name)
        if field.record.source_field_id is not None:
            source.counters[field.name] = field.record.source_field_id
        if field.description:
            source.titles[flat_name(field.name)] = _text(field.description)
    return names


def _ntuple_spans(ntuple: Any, source: Source, request: Request) -> Iterator[Span]:
    """A span for each cluster, the least that uproot reads."""
    names = _wanted_fields(ntuple, source, request)
    lock = threading.Lock()
    # uproot's lazy arrays miscount a field that was added after the first entries.
    is_lazy = bool(names) and not any(column.first_element_index for column in ntuple.column_records)

    def arrays(kept: set[str], start: int, stop: int) -> Any:
        def is_kept(field: Any) -> bool:
            return field.name in kept if field.top_level else is_kept(field.parent)

        return ntuple.arrays(
            filter_field=is_kept, entry_start=start, entry_stop=stop, array_cache=None, virtual=is_lazy
        )

    def read(columns: dict[str, Any], start: int, stop: int, name: str) -> pa.Array:
        # Taken out, since a lazy array keeps what it has read; locked, since columns share their lazy offsets.
        with lock:
            array = ak.materialize(columns.pop(name)) if is_lazy else arrays({name}, start, stop)[name]
        return _arrow(array)

    def lazy_columns(start: int, stop: int) -> dict[str, Any]:
        whole = arrays(set(names), start, stop)
        return {name: whole[name] for name in names}

    starts = [int(cluster.num_first_entry) for cluster in ntuple.cluster_summaries] or [0]
    for start, stop in zip(starts, [*starts[1:], source.rows], strict=True):
        columns = lazy_columns(start, stop) if is_lazy else {}
        size = sum(array.nbytes for array in columns.values()) or (stop - start) * len(names) * USUAL_FIELD_BYTES
        yield Span(stop - start, size, names, functools.partial(read, columns, start, stop))


def _empty_batch(table: Any, source: Source, request: Request) -> pa.RecordBatch:
    """From the types alone, of which a file has few."""
    if isinstance(table, uproot.TTree):
        forms = {name: _branch_form(branch) for name, branch in _wanted_branches(table, source, request).items()}
    else:
        names = set(_wanted_fields(table, source, request))
        forms = {field.name: field.to_akform()[0].contents[0] for field in table.fields if field.name in names}
    kinds = {name: str(form.type) for name, form in forms.items()}
    samples = {kinds[name]: form for name, form in forms.items()}
    arrays = {kind: _arrow(form.length_zero_array()) for kind, form in samples.items()}
    return make_batch([(pa.field(name, arrays[kind].type), arrays[kind]) for name, kind in kinds.items()], 0)


def _open(path: str) -> Any:
    # A handle, so that a colon in the name is not taken for an object's; plain reads, so that memory stays bounded.
    file = uproot.open(Path(path).open("rb"), array_cache=None, object_cache=None)  # noqa: SIM115
    if os.path.getsize(path) < file.file.fEND:
        raise BadFileError(path, f"it is cut short, at {os.path.getsize(path)} of {file.file.fEND} bytes")
    return file


def has_events(path: str) -> bool:
    with _open(path) as file:
        return "Events" in table_keys(file)


def _collections(names: Iterable[str]) -> set[str]:
    return {flat_name(name).partition("_")[0] for name in names}


def _check_is_usual(path: str, name: str, table: Any, usual: UsualTable) -> None:
    """A file's only table may be what is left when its events are lost. Then it is unlike the other files' events."""
    if not usual.columns and usual.file:
        with _open(usual.file) as file:
            usual.columns = table_keys(file)["Events"].get().keys(recursive=False)
    theirs, own = _collections(usual.columns), _collections(table.keys(recursive=False))
    if 2 * len(theirs & own) < len(theirs) and (usual.file or not own <= theirs):
        raise BadFileError(
            path, f"it has no table '{usual.names[0]}', as the other files have, only: {name}; --tree reads that one"
        )


def open_root(path: str, request: Request) -> Source:
    file = _open(path)
    keys = table_keys(file)
    name = choose_table(path, list(keys), request.tree)
    table, usual = keys[name].get(), request.usual_table
    if usual and path in request.keys and name not in ("Events", *usual.names):  # a friend has tables of its own
        _check_is_usual(path, name, table, usual)

    def read() -> Iterator[pa.RecordBatch]:
        if request.survey:
            yield _empty_batch(table, source, request)
            return
        for span in (_tree_spans if isinstance(table, uproot.TTree) else _ntuple_spans)(table, source, request):
            yield from span_batches(span, request)

    attributes = {"title": _text(table.title)} if table.title else {}
    rows = _tree_rows(path, table) if isinstance(table, uproot.TTree) else int(table.num_entries)
    source = Source(path, rows, read, file.close, table=name, attributes=attributes)
    return source
