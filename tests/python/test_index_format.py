"""A reader of indexes of tags, written from docs/reference/format.md."""

import numpy as np
import pyarrow as pa

import orthant
from test_format import Cursor, Dataset

BLOCK = 1 << 16


class Indexed(Dataset):
    def load(self, ref):
        return ref if isinstance(ref, Cursor) else super().load(ref)


def roaring_rows(cursor):
    """Of a bitmap in CRoaring's portable format that has one container."""
    has_runs = cursor.int(4) == 12347
    is_runs = cursor.int(1) if has_runs else not cursor.int(4)
    first, count = cursor.int(2) * BLOCK, cursor.int(2) + 1
    if is_runs:
        runs = [(cursor.int(2), cursor.int(2) + 1) for _ in range(cursor.int(2))]
        return first + np.concatenate([np.arange(start, start + length) for start, length in runs])
    cursor.int(4)
    if count <= 4096:
        return first + np.frombuffer(cursor.left, "<u2").astype(int)
    return first + np.flatnonzero(np.unpackbits(np.frombuffer(cursor.left, np.uint8), bitorder="little"))


def read_piece(dataset, piece, header_size, rows):
    """Gives each row's bin as (kind, low, high), and the keys of the rows that are listed."""
    header, offset = dataset.load(piece), piece[1] + header_size

    def part():
        nonlocal offset
        size = header.varint()
        offset += size
        return size and dataset.load((piece[0], offset - size, size, header.int(8)))

    bins, listed, high = [], {}, 0
    for _ in range(header.varint()):
        count, kind = divmod(header.varint(), 8)
        low = high = (high + (0 if kind else header.varint()) + 2**63) % 2**64 - 2**63
        high += 0 if kind else header.varint()
        bins.append((kind, low, high))
        if members := part():
            keys = dataset.chunk(Cursor(members.take(members.varint()))) if low < high else [low] * count
            listed |= zip(dataset.chunk(members), [None] * count if kind else keys, strict=True)
    numbers = np.zeros(rows, int)
    for bit in range((len(bins) - 1).bit_length()):
        for bitmap in filter(None, [part() for _ in range(16)]):
            numbers[roaring_rows(bitmap)] += 1 << bit
    assert offset == piece[1] + piece[2]
    return [bins[number] for number in numbers], listed


def test_the_documented_index_is_the_real_one(tmp_path):
    rows, random = 70_000, np.random.default_rng(0)
    values = np.where(np.arange(rows) < 20_000, 1.5, random.normal(size=rows).astype(np.float32))
    values[::999] = np.nan
    table = pa.table({"x": values})
    orthant.build(tmp_path / "d", table, leaf_size=1024, abstracts={"tags": {"index": "x"}})
    dataset = Indexed(tmp_path / "d")
    piece, last = dataset.named[0]["pieces"]
    directory = dataset.load(last)
    assert (directory.int(), directory.varint()) == (2, rows)
    bins, listed = read_piece(dataset, piece, directory.varint(), rows)
    bits = values.astype(np.float64).view(np.int64)
    for row, key in enumerate(np.where(bits < 0, bits ^ (2**63 - 1), bits).tolist()):
        kind, low, high = bins[row]
        if np.isnan(values[row]):
            assert (kind, listed[row]) == (4, None)
        else:
            assert kind == 0
            assert low <= key <= high
            assert listed.get(row) == (None if values[row] == 1.5 else key)
