"""The picture of ``orthant query --plot``."""

import pyarrow as pa
from matplotlib.figure import Figure

from ..groups import ResultBatch
from ..messages import Note
from ..plotting import draw_all
from .channel import Channel

VALUES = {"b": pa.bool_(), "i": pa.int32(), "l": pa.int64(), "g": pa.float64(), "U": pa.large_string()}


def _array(note: Note, channel: Channel) -> tuple[pa.Field, pa.Array]:
    """``note["array"]`` is a format of Arrow's C data interface."""
    form, parts = note["array"], [channel.buffer() for _ in range(note["parts"])]
    buffers = [pa.py_buffer(part) if part or i else None for i, part in enumerate(parts)]
    inside = [_array(channel.note(), channel) for _ in range(note["children"])]
    fields = [field for field, _ in inside]
    if form == "+s":
        kind = pa.struct(fields)
    elif form.startswith("+"):
        kind = pa.large_list(fields[0]) if form == "+L" else pa.list_(fields[0], int(form.removeprefix("+w:")))
    else:
        kind = VALUES[form]
    array = pa.Array.from_buffers(kind, note["length"], buffers, children=[child for _, child in inside])
    if note["dictionary"]:
        array = pa.DictionaryArray.from_arrays(array, _array(channel.note(), channel)[1])
    return pa.field(note["name"], array.type, metadata={"orthant": note["note"] or "{}"}), array


def write(path: str, request: Note, channel: Channel) -> None:
    arrays = [_array(note, channel) for note in channel.notes("array")]
    batches = [
        pa.RecordBatch.from_struct_array(array).replace_schema_metadata(field.metadata) for field, array in arrays
    ]
    figure = Figure(layout="constrained")
    channel.messages += draw_all(figure, [ResultBatch(batch) for batch in batches])
    figure.savefig(path, dpi=120)
