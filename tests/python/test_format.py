"""A second reader, written from docs/reference/format.md, must find in a dataset what went into it."""

import ctypes
import ctypes.util
import functools
import itertools
import json
import struct

import numpy as np
import pyarrow as pa
import xxhash

import grid_inputs
import orthant
from harness import run
from input_files import write

ABSENT = "absent"
CHUNK_TYPES = {4: "<i4", 5: "<i8", 9: "<u8", 10: "<f4", 11: "<f8"}


def mix(h, w):
    x = (h ^ w ^ w >> 32) * 0x9E3779B97F4A7C15 % 2**64
    return x ^ x >> 29


def unzip_after(base, frame):
    """The content of a zstd frame that has `base` as its dictionary."""
    zstd = ctypes.CDLL(ctypes.util.find_library("zstd"))
    zstd.ZSTD_createDCtx.restype = ctypes.c_void_p
    size = ctypes.c_size_t(zstd.ZSTD_getFrameContentSize(frame, ctypes.c_size_t(len(frame))))
    context, out = ctypes.c_void_p(zstd.ZSTD_createDCtx()), ctypes.create_string_buffer(size.value)
    sized = frame, ctypes.c_size_t(len(frame)), base, ctypes.c_size_t(len(base))
    assert zstd.ZSTD_decompress_usingDict(context, out, size, *sized) == size.value
    zstd.ZSTD_freeDCtx(context)
    return out.raw


class Cursor:
    def __init__(self, data):
        self.left = data
        self.previous = None

    def take(self, size):
        assert size <= len(self.left)
        taken, self.left = self.left[:size], self.left[size:]
        return taken

    def int(self, size=1):
        return int.from_bytes(self.take(size), "little")

    def varint(self):
        byte = self.int()
        return byte if byte < 128 else byte - 128 + (self.varint() << 7)

    def text(self):
        return self.take(self.varint()).decode()

    def ref(self):
        size, form = divmod(self.varint(), 4)
        if not form:
            return None
        number = self.int(8) if form == 3 else self.previous[0]
        offset = self.varint() if form > 1 else self.previous[1] + self.previous[2]
        self.previous = number, offset, size, self.int(8)
        return self.previous

    def entry(self):
        """The reference, and the abstract's min, max and sum."""
        if not (ref := self.ref()):
            return None, None
        flags = self.int()
        _, values, _ = (self.varint() for _ in range(3))
        nans, nulls, absent, _ = (self.varint() if flags & 2 else 0 for _ in range(4))
        layout = "<" + 2 * {0: "q", 1: "d", 4: "i", 5: "f"}[flags & 5] + "d"
        return ref, struct.unpack(
            layout, self.take(struct.calcsize(layout))
        ) if values > nans + nulls + absent else None

    def plane(self, count, width):
        words = np.frombuffer(self.take(32 * -(-(-(-count // 8) * width) // 32)), "<u4")
        lanes = [int.from_bytes(words[lane::8].tobytes(), "little") for lane in range(8)]
        return [lanes[i % 8] >> i // 8 * width & (1 << width) - 1 for i in range(count)]

    def packed(self, count, bits):
        (folded, width), shift, base = divmod(self.int(), 128), self.int(), self.varint()
        planes = self.plane(count, min(width, 32)), self.plane(count, max(width - 32, 0))
        keys = [low | high << 32 for low, high in zip(*planes, strict=True)]
        return [(base + (key >> folded << shift)) % 2**bits | (key & folded) << bits - 1 for key in keys]

    def keys(self, count):
        low, row, first, groups = self.int(), self.varint(), self.int(2), -(-count // 32)
        nibbles = self.int(-(-groups // 2))
        widths = [(nibbles >> 4 * group & 15) + 1 for group in range(groups)]
        words = np.frombuffer(self.take(32 * -(-2 * sum(widths) // 16)), "<u2")
        lanes = [int.from_bytes(words[lane::16].tobytes(), "little") for lane in range(16)]
        step, tops = 0, []
        for i in range(count):
            width, lane = widths[i // 32], i % 32 // 2
            lanes[lane], residual = divmod(lanes[lane], 1 << width)
            step += residual - (residual >> width - 1 << width)
            tops.append((step + (tops[i - row] if 0 < row <= i else first)) % 2**16)
        return [top << low | rest for top, rest in zip(tops, self.plane(count, low), strict=True)]

    def block(self, count, bits, seen):
        if not count:
            return []
        seen.add(codec := ["packed", "delta", "dictionary"][self.int()])
        if codec == "delta":
            first = self.int(bits // 8)
            return [total % 2**bits for total in itertools.accumulate([first, *self.packed(count, bits)[1:]])]
        if codec == "dictionary":
            words = [self.int(bits // 8) for _ in range(self.int() + 1)]
            return [words[position] for position in self.packed(count, bits)]
        return self.packed(count, bits)


def read_named(page):
    records = [
        {
            **{field: page.text() for field in ("name", "kind", "options", "facts")},
            "sources": {page.text(): page.int(8) for _ in range(page.varint())},
            **{field: [page.ref() for _ in range(page.varint())] for field in ("children", "pieces")},
        }
        for _ in range(page.varint())
    ]
    assert not page.left
    return records


class Dataset:
    def __init__(self, folder):
        self.folder = folder
        self.seen = set()
        data = (folder / "head").read_bytes()
        head = Cursor(data)
        assert (head.take(8), head.varint()) == (b"ORTHANT\0", 2)
        manifest = self.load(head.ref())
        assert [head.varint() for _ in range(4)] == [1, 0, 0, 0]  # no gc has run
        assert head.int(8) == xxhash.xxh3_64_intdigest(data[:-8])
        self.version, _, _ = manifest.varint(), manifest.ref(), manifest.varint()
        assert (manifest.int(), manifest.int()) == (0, 1)
        self.rows, self.leaf_size = manifest.varint(), manifest.varint()
        assert manifest.int() == 0
        self.provenance = json.loads(self.load_patched(manifest.ref(), "provenance").left)
        self.columns, self.abstracts, self.digests = {}, {}, {}
        for _ in range(0, manifest.varint(), 64):
            _, page = manifest.text(), self.load(manifest.ref())
            while page.left:
                self.read_column(page)
        self.named = read_named(self.load(manifest.ref())) if manifest.left else []
        assert not manifest.left

    def load(self, ref):
        number, offset, size, checksum = ref
        with (self.folder / f"{number:016x}.{'pack' if number % 2 else 'index'}").open("rb") as file:
            file.seek(offset)
            data = file.read(size)
        assert xxhash.xxh3_64_intdigest(data) == checksum
        return Cursor(data)

    def versions(self, ref):
        """The whole copy, and then the body of each patch to apply to it."""
        last = self.load(ref)
        if not last.left.startswith(b"\xff\0"):
            return [last]
        last.take(2)
        bases = [last.ref() for _ in range(last.varint().bit_count())]
        assert all(number % 2 == 0 for number, *_ in [ref, *bases])
        return [*(self.versions(base)[-1] for base in bases), last]

    def load_patched(self, ref, what):
        whole, *patches = self.versions(ref)
        self.seen.update(f"patched {what}" for _ in patches)
        return Cursor(functools.reduce(unzip_after, (patch.left for patch in patches), whole.left))

    def checksum(self, ref):
        _, *patches = self.versions(ref)
        return patches[-1].int(8) if patches else ref[3]

    def chunk_refs(self, ref, height, first=0):
        if ref and not height:
            yield first, ref
        elif ref:
            page = self.load_patched(ref, "page")
            while page.left:
                slot, (child, _) = page.int(), page.entry()
                yield from self.chunk_refs(child, height - 1, first + slot * 64 ** (height - 1))

    def unzipped(self, body, head):
        if not head & 0x20:
            return body
        self.seen.add("compressed")
        size = body.varint()
        return Cursor(pa.decompress(body.left, size, "zstd", asbytes=True))

    def chunk(self, ref):
        whole, *patches = self.versions(ref)
        values = self.decoded(whole)
        for patch in patches:
            self.seen.add("patched chunk")
            _, runs, kept = patch.int(8), patch.varint(), patch.varint()
            assert runs == 1
            values = values[:kept] + self.decoded(patch)
        return values

    def decoded(self, body):
        head, count = body.int(), body.varint()
        body = self.unzipped(body, head)
        states = body.block(count, 32, self.seen) if head & 0x10 else [0] * count
        if head & 15 == 12:
            texts = [body.text() for _ in range(body.varint())]
            values = [texts[position] for position in body.block(count, 32, self.seen)]
        else:
            dtype = np.dtype(CHUNK_TYPES[head & 15])
            values = (
                np.array(body.block(count, 8 * dtype.itemsize, self.seen), f"<u{dtype.itemsize}").view(dtype).tolist()
            )
        assert not body.left
        return [(value, None, ABSENT)[state] for value, state in zip(values, states, strict=True)]

    def read_column(self, page):
        name, _, _, depth = page.text(), page.text(), page.int(), page.int()
        leaves = -(-self.rows // self.leaf_size)
        height = -(-max(leaves - 1, 0).bit_length() // 6)
        streams = []
        for _ in range(depth + 1):
            root, self.abstracts[name] = page.entry()
            streams.append(refs := dict(self.chunk_refs(root, height)))
            self.digests.setdefault(name, []).append(digest := page.int(8))
            assert digest == sum(mix(mix(1, code), self.checksum(ref)) for code, ref in refs.items()) % 2**64
        rows = []
        for code in range(leaves):
            values = self.chunk(streams[-1][code]) if code in streams[0] else [ABSENT] * self.leaf_size
            for refs in reversed(streams[:-1] if code in streams[0] else []):
                items = iter(values)
                values = [n if n == ABSENT else list(itertools.islice(items, n)) for n in self.chunk(refs[code])]
            rows += values
        self.columns[name] = rows[: self.rows]


def test_the_documented_format_is_the_real_one(tmp_path):
    random, rows = np.random.default_rng(3), 7000
    table = pa.table(
        {
            "narrow": random.normal(size=rows).astype(np.float32),
            "wide": random.normal(size=rows),
            "huge": random.integers(0, 2**64, rows, np.uint64),
            "rising": np.arange(rows) * -(10**10),
            "few": random.choice([-(10**9), 5, 10**9 + 7], rows),
            "maybe": [None if i % 3 else i for i in range(rows)],
            "text": [f"event μ {i % 50}" * (i % 4) for i in range(rows)],
            "nested": [[[j] * j for j in range(i % 4)] for i in range(rows)],
        }
        | {f"flag{i}": np.arange(rows) % 70 == i for i in range(60)}
    )
    first, second = write(tmp_path / "a.arrow", table), write(tmp_path / "b.arrow", {"wide": [0.5] * 250})
    run("build", tmp_path / "dataset", second, first, "--leaf-size", 100)
    run("build", tmp_path / "dataset", second, "--append", "--repeat")

    dataset = Dataset(tmp_path / "dataset")
    expected = table.to_pydict() | {".file": ["a.arrow"] * rows}
    for name, values in expected.items():
        around = [{"wide": 0.5, ".file": "b.arrow"}.get(name, ABSENT)] * 250
        assert dataset.columns[name] == around + values + around, name
    assert list(dataset.columns) == sorted(expected)
    assert dataset.seen == {"packed", "delta", "dictionary", "compressed", "patched page"}
    assert dataset.abstracts["maybe"] == (0, 6999, sum(range(0, rows, 3)))
    assert dataset.abstracts["narrow"][:2] == (min(expected["narrow"]), max(expected["narrow"]))
    assert (dataset.version, [source["rows"] for source in dataset.provenance["sources"]]) == (2, [250, rows, 250])


def test_a_field_that_was_unpacked_in_float32(tmp_path):
    numbers = np.random.default_rng(5).integers(-9, 10, (20, 30)).cumsum(axis=1).astype("i2") - 27315
    packing = {"scale_factor": np.float32(0.01), "add_offset": np.float32(273.15)}
    run("build", tmp_path / "dataset", grid_inputs.write(tmp_path / "a.nc", {"v": (("y", "x"), numbers, packing)}))
    (pack,) = (tmp_path / "dataset").glob("*.pack")
    chunk = Cursor(pack.read_bytes())
    assert (chunk.int(), chunk.varint(), chunk.int()) == (0x40 | 10, 600, 8)
    step, offset, first = np.float32(struct.unpack("<3d", chunk.take(24)))
    values = (np.float32(chunk.keys(600)) + first) * step + offset
    assert not chunk.left
    assert values.tolist() == (numbers.ravel() * packing["scale_factor"] + packing["add_offset"]).tolist()


def test_the_patches_of_small_appends(tmp_path):
    random = np.random.default_rng(4)
    table = pa.table({"x": random.normal(size=4200), "lists": [[i] * (i % 7) for i in random.integers(0, 999, 4200)]})
    for first, end in itertools.pairwise([0, *range(3750, 4201, 15)]):
        orthant.build(tmp_path / "d", table[first:end], append=True, leaf_size=250)
    dataset = Dataset(tmp_path / "d")
    assert {name: dataset.columns[name] for name in table.column_names} == table.to_pydict()
    assert [source["rows"] for source in dataset.provenance["sources"]] == [3750] + [15] * 30
    assert dataset.seen >= {"patched provenance", "patched page", "patched chunk"}
    orthant.build(tmp_path / "whole", table, leaf_size=250)
    assert dataset.digests == Dataset(tmp_path / "whole").digests


def test_the_list_of_named_abstracts(tmp_path):
    source = write(tmp_path / "a.parquet", pa.table({"x": np.arange(9, dtype="i4")}))
    run("build", tmp_path / "d", source, "--leaf-size", 16, "--abstract", "tags", "--index", "x")
    dataset = Dataset(tmp_path / "d")
    [named] = dataset.named
    assert (named["name"], named["kind"], json.loads(named["options"])) == ("tags", "index", {"index": "x"})
    words = [4, *dataset.digests["x"], 9, 16]
    assert named["sources"] == {"x": functools.reduce(mix, words, 1)}
    assert all(dataset.load(piece).left for piece in named["pieces"] if piece) and named["pieces"]
