"""Parquet: a row group for each batch."""

import os

import pyarrow as pa
import pyarrow.parquet as pq

from ..messages import Note
from .channel import Channel
from .tables import batches_of, schema_of


def write(path: str, request: Note, channel: Channel) -> None:
    pa.set_cpu_count(request["threads"])
    table = channel.note()
    # Measured floats hardly repeat, so building a dictionary of them is wasted time.
    repeating = [column["name"] for column in table["columns"] if not column["dtype"].startswith("float")]
    with (
        pa.OSFile(os.fsencode(path), "wb") as file,
        pq.ParquetWriter(
            file, schema_of(table), compression="zstd", use_dictionary=repeating, write_page_checksum=True
        ) as writer,
    ):
        for batch in batches_of(table, channel):
            writer.write_batch(batch)
