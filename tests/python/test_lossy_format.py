"""A second reader of lossy chunks, written from docs/reference/format.md, must give the very same bits."""

import functools
import itertools
import math
import struct

import numpy as np
import pytest

from grid_inputs import CUBE, build, cells, write
from test_format import Cursor


def unfolded(word):
    return word >> 1 ^ -(word & 1)


@functools.cache
def curve(number):
    """For each slot, its token and f + k."""
    weights = np.array([1 / (1 + 16 * ((t + 1) // 2) ** 2 / (7 * 2**number)) ** 4 for t in range(127)])
    frequencies = [*np.rint(weights / weights.sum() * 1024).astype(int).tolist(), 1]
    frequencies[0] = 1024 - sum(frequencies[1:])
    tokens = {643 * i % 1024: token for i, token in enumerate(np.repeat(range(128), frequencies).tolist())}
    counters = [itertools.count(frequency) for frequency in frequencies]
    return [(tokens[slot], next(counters[tokens[slot]])) for slot in range(1024)]


def ints(body, count):
    if not (size := body.varint()):
        return np.zeros(count, int)
    stream = body.int(size)

    def take(bits):
        nonlocal stream
        stream, taken = divmod(stream, 1 << bits)
        return taken

    states, kind, out = [take(10) for _ in range(4)], 0, []
    for start in range(0, count, 32):
        if take(1):
            kind = kind + 1 - 2 * take(1) if not take(1) else kind + 2 - 4 * take(1) if not take(1) else take(6)
        shift, tokens = max((kind - 9) // 2, 0), [0] * min(32, count - start)
        for i in range(len(tokens) if kind else 0):
            tokens[i], number = curve(kind - 1 - 2 * shift)[states[i % 4]]
            bits = 11 - number.bit_length()
            states[i % 4] = (number << bits | take(bits)) - 1024
        out += [unfolded(take(take(5) + 1) if token == 127 else token << shift | take(shift)) for token in tokens]
    return np.array(out)


def grid(body, shape, holes=None):
    mode, out = body.int(), np.zeros(shape, int)
    others = np.ones(shape, bool) if holes is None else ~holes
    out[others] = ints(body, others.sum())
    for p, y, x in np.ndindex(shape if mode & 3 else (0, 0, 0)):
        left, above, corner = out[p, y, x - 1], out[p, y - 1, x], out[p, y - 1, x - 1]
        inner = (left, left + above - corner, (3 * (left + above) - 2 * corner + 2) >> 2)[(mode & 3) - 1]
        out[p, y, x] += inner if x and y else left if x else above if y else 0
    return out.cumsum(axis=0) if mode & 4 else out


def blocks(length):
    count = -(-length // 32)
    return [(start, end - start) for start, end in itertools.pairwise(i * length // count for i in range(count + 1))]


def invert_dct(rows):
    out = np.zeros_like(rows)
    for start, n in blocks(len(rows)):
        for j, k in np.ndindex(n, n):
            cosine = math.sqrt((2 if k else 1) / n) * math.cos(math.pi * k * (j + 0.5) / n)
            out[start + j] += round(cosine * 2**22) / 2**22 * rows[start + k]
    return out


def invert_wavelet(rows):
    for items in (rows[:: 2**level] for level in reversed(range(30)) if len(rows[:: 2**level]) >= 4):
        items[::2] *= 1 / 1.149604398
        items[1::2] *= 1.149604398
        for turn, factor in enumerate([0.4435068522, 0.8829110762, -0.05298011854, -1.586134342]):
            mirrored = np.concatenate([items[1:2], items, items[-2:-1]])
            items[turn % 2 :: 2] -= factor * (mirrored[:-2] + mirrored[2:])[turn % 2 :: 2]
    return rows


def base_of(body, transform, shape):
    base = np.zeros(shape)
    if transform > 2:
        for _ in range(body.int()):
            gain, series = struct.unpack("<f", body.take(4))[0], grid(body, (1, 1, shape[0]))
            base += gain * series.reshape(-1, 1, 1) * grid(body, (1, *shape[1:]))
    elif transform:
        dct = [[32 * k // n for _, n in blocks(length) for k in range(n)] for length in shape]
        wavelet = [[24 // (i & -i) if i else 0 for i in range(length)] for length in shape]
        bands = sum(np.ix_(*(dct if transform == 1 else wavelet)))
        base.flat[np.argsort(bands, axis=None, kind="stable")] = ints(body, base.size) * 0.875
        for axis in range(3):
            base = (invert_dct if transform == 1 else invert_wavelet)(base.swapaxes(0, axis)).swapaxes(0, axis)
    return base


@pytest.mark.parametrize(("number", "transform"), list(enumerate(["quantise", "dct", "wavelet", "eof", "complex-eof"])))
def test_the_documented_lossy_chunk_is_the_real_one(number, transform, tmp_path):
    t, y, x = np.indices(shape := (5, 9, 37))
    values = -40 + 9 * np.sin(x / 5 - t) * np.cos(y / 4) + np.random.default_rng(0).normal(0, 0.01 * 4.0**t)
    values[1, 2:4, 3:20], values[0, 5, 5] = np.nan, 99
    options = ["--error-bound", "v=0.02", "--transform", transform, "--leaf-shape", "time=5,lat=9,lon=37"]
    dataset, _ = build(tmp_path, write(tmp_path / "a.nc", {"v": (CUBE, values)}), *options)
    (pack,) = dataset.glob("*.pack")
    body = Cursor(pack.read_bytes())
    assert (body.int(), body.varint(), body.int()) == (0x8B, values.size, number | 0x80)
    assert (body.varint(), body.varint()) == shape[1:]
    step, centre = struct.unpack("<d", bytes(4) + body.take(4))[0], unfolded(body.varint())
    base, holes = base_of(body, number, shape), []
    while len(holes) < values.size:
        holes += [False] * body.varint() + [True] * body.varint()
    holes = np.reshape(holes, shape)
    assert body.int() == 0
    exceptions = np.array(body.block(int(holes.sum()), 64, set()), "u8").view("f8")
    decoded = (centre + grid(body, shape, holes) + base) * step
    decoded[holes] = exceptions
    assert not body.left
    np.testing.assert_array_equal(decoded.ravel(), np.array(cells(dataset, "v"), float))
