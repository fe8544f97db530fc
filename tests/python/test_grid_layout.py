"""How grids are stored: the documented format, layouts as `info` shows them, and appends."""

import itertools
import json
import math
import struct

import netCDF4
import numpy as np
import pytest

from harness import query, run
from test_format import CHUNK_TYPES, Cursor, Dataset


def read_keys(body, count):
    low, row, first = body.int(), body.varint(), body.int(2)
    groups = -(-count // 32)
    nibbles = body.int(-(-groups // 2))
    widths = [(nibbles >> 4 * group & 15) + 1 for group in range(groups)]
    words = np.frombuffer(body.take(32 * -(-2 * sum(widths) // 16)), "<u2")
    lanes = [int.from_bytes(words[lane::16].tobytes(), "little") for lane in range(16)]
    residuals = []
    for width, cell in itertools.product(widths, range(32)):
        lanes[cell // 2], number = divmod(lanes[cell // 2], 1 << width)
        residuals.append(number - (number >> width - 1 << width))
    tops = []
    for i, step in enumerate(itertools.accumulate(residuals[:count])):
        tops.append((step + (tops[i - row] if 0 < row <= i else first)) % 2**16)
    return [top << low | bits for top, bits in zip(tops, body.plane(count, low), strict=True)]


def read_ranks(body, count, dtype):
    bits = 8 * dtype.itemsize
    shift, tail, base = body.int(), body.int(), body.int(dtype.itemsize)
    keys = zip(read_keys(body, count), body.plane(count, tail), strict=True)
    ranks = [(base + (key << tail | rest)) % 2**bits for key, rest in keys]
    flip = (1 << bits - 1 - shift) - 1 if dtype.kind == "f" else 0
    return [((rank ^ flip if rank >> bits - 1 else rank) << shift) % 2**bits for rank in ranks]


def read_lattice(body, form, count, dtype):
    if form == 4:
        step, offset = np.frombuffer(body.take(8), "<f4")
        values = np.array(read_keys(body, count), "f4") * step + offset
    else:
        step, offset, first = struct.unpack("<3d", body.take(24))
        numbers = np.array(read_keys(body, count)) + first
        values = numbers * step + offset if form == 5 else numbers / step
    return values.astype(dtype).view(f"<u{dtype.itemsize}").tolist()


def read_field(body, count, dtype, seen):
    """The words, and which of them are holes."""
    if not count:
        return [], []
    bits, holes = 8 * dtype.itemsize, []
    seen.add(form := body.int())
    if form in (1, 2):
        word = body.int(dtype.itemsize)
        while len(holes) < count:
            holes += [False] * body.varint() + [True] * body.varint()
        inner = read_field(body, count if form == 2 else holes.count(False), dtype, seen)[0]
        others = iter(inner) if form == 1 else (word for word, hole in zip(inner, holes, strict=True) if not hole)
        return [word if hole else next(others) for hole in holes], holes
    if form in (0, 3):
        return read_ranks(body, count, dtype) if form else body.block(count, bits, set()), holes
    words = read_lattice(body, form & 127, count, dtype)
    errors = body.block(count, bits, set()) if form & 128 else [0] * count
    return [(word + error) % 2**bits for word, error in zip(words, errors, strict=True)], holes


class Layout:
    def __init__(self, page):
        self.growing, count = divmod(page.int(), 16)
        self.extent, self.leaf = zip(*[(page.varint(), page.varint()) for _ in range(count)], strict=True)
        self.splits = list(page.take(page.int()))
        needed = max(-(-self.extent[self.growing] // self.leaf[self.growing]) - 1, 0).bit_length()
        self.splits += [self.growing] * (needed - self.splits.count(self.growing))

    def box(self, code, level):
        slices = []
        for d, length in enumerate(self.leaf):
            bits = [bit for bit, along in enumerate(self.splits) if along == d]
            first = sum((code >> bit & 1) << place for place, bit in enumerate(bits))
            slices.append(slice(first * length, (first + 2 ** sum(bit < level for bit in bits)) * length))
        return tuple(slices)


class Grid(Dataset):
    """A second reader, written from docs/reference/format.md. Every variable comes out as float64."""

    def __init__(self, folder):
        self.folder, self.seen, self.variables = folder, set(), {}
        manifest = self.load(Cursor((folder / "head").read_bytes()[9:]).ref())
        manifest.varint(), manifest.ref(), manifest.varint()
        assert manifest.int() == 1
        count, self.growing = manifest.varint(), manifest.varint() - 1
        self.dimensions = [(manifest.text(), manifest.varint()) for _ in range(count)]
        manifest.ref()
        for _ in range(0, manifest.varint(), 64):
            _, page = manifest.text(), self.load(manifest.ref())
            while page.left:
                self.read_variable(page)

    def chunks(self, ref, height, first=0, level=0):
        if ref and not height:
            yield first, level, ref
        elif ref:
            page = self.load(ref)
            while page.left:
                shared, slot = divmod(page.int(), 64)
                level = page.int() if shared else 0
                yield from self.chunks(page.entry()[0], height - 1, first + slot * 64 ** (height - 1), level)

    def cells(self, ref):
        body = self.load(ref)
        head, count = body.int(), body.varint()
        assert head & 0x40
        dtype = np.dtype(CHUNK_TYPES[head & 15])
        words, holes = read_field(self.unzipped(body, head), count, dtype, self.seen)
        values = np.array(words, f"<u{dtype.itemsize}").view(dtype).astype("f8")
        return np.where(holes, np.nan, values) if head & 0x10 else values

    def read_variable(self, page):
        name, _, _, _ = page.text(), page.text(), page.int(), page.int()
        (root, _), _ = page.entry(), page.int(8)
        shape = [self.dimensions[page.varint()][1] for _ in range(page.int())]
        page.int(), page.varint()
        page.take(18 if page.int() == 1 else 0)
        layout = Layout(page)
        values = np.full(layout.extent, np.nan)
        for code, level, ref in self.chunks(root, -(-len(layout.splits) // 6)):
            self.seen |= {"shared"} if level else set()
            box = values[layout.box(code, level)]
            box[...] = self.cells(ref).reshape(box.shape)
        self.variables[name] = values.reshape(shape)


def write_netcdf(path, variables, first_day=0):
    """Each variable is an array over (time, y, x), or a scalar."""
    shape = next(iter(variables.values())).shape
    with netCDF4.Dataset(path, "w") as file:
        for name, length in zip(("time", "y", "x"), shape, strict=True):
            file.createDimension(name, None if name == "time" else length)
        file.createVariable("time", "f8", ("time",)).setncatts(
            {"units": "days since 2000-02-27", "calendar": "360_day"}
        )
        file["time"][:] = first_day + np.arange(shape[0])
        for name, values in variables.items():
            file.createVariable(name, values.dtype, ("time", "y", "x")[: values.ndim])[...] = values
            file[name].units = "K"
    return path


def hills(shape):
    t, y, x = np.indices(shape)
    return 256 + 10 * np.sin(y / 9 + t) * np.cos(x / 14) + np.random.default_rng(1).uniform(-0.05, 0.05, shape)


def info(dataset):
    described = json.loads(run("info", dataset, "--json").stdout)
    return described, {variable["name"]: variable for variable in described["variables"]}


def stored_bytes(dataset):
    return sum(file.stat().st_size for file in dataset.rglob("*"))


def test_the_documented_format_is_the_real_one(tmp_path):
    field = hills((3, 40, 70))
    _, y, x = np.indices(field.shape)
    variables = {
        "full": field - 256,
        "narrow": (field - 256).astype("f4"),
        "grib": (np.rint(field * 512) / 512).astype("f4"),
        "printed": field.round(2),
        "unpacked": np.rint(field / 0.0017) * 0.0017 + 0.3,
        "coast": np.where(x < y, np.nan, field),
        "islet": np.where((y == 7) & (x == 9), np.nan, field),
        "rain": np.where(x < 9, np.nan, np.maximum(field - 256, 0)),
        "counts": np.ma.masked_where(x < y, (field * 50).astype("i2")),
        "even": np.full(field.shape, 1.5),
        "scalar": np.array(7.5),
    }
    source = write_netcdf(tmp_path / "a.nc", variables)
    run("build", tmp_path / "grid", source, "--spread", 0, "--order", "hilbert", "--leaf-shape", "time=1,y=20,x=50")
    grid = Grid(tmp_path / "grid")
    for name, values in variables.items():
        np.testing.assert_array_equal(grid.variables[name], np.ma.filled(values.astype("f8"), np.nan), name)
    assert grid.dimensions[grid.growing] == ("time", 3)
    assert grid.seen >= {0, 1, 2, 3, 4, 6, 0x85, "shared"}


def test_info_describes_a_grid(tmp_path):
    field = hills((5, 60, 120)).astype("f4")
    field[0, 0, :3] = np.nan
    run("build", tmp_path / "grid", write_netcdf(tmp_path / "a.nc", {"tas": field, "height": np.array(2.0)}))
    described, variables = info(tmp_path / "grid")
    assert described["kind"] == "grid"
    assert [tuple(d.values()) for d in described["dimensions"]] == [
        ("time", 5, True),
        ("y", 60, False),
        ("x", 120, False),
    ]
    tas = variables["tas"]
    assert (tas["cells"], tas["missing"], tas["min"], tas["max"]) == (36000, 3, np.nanmin(field), np.nanmax(field))
    assert (tas["leaf_shape"], tas["leaves"], tas["scheme"]) == ([1, 30, 60], 20, ["time"] * 4 + ["x", "y"])
    assert variables["time"]["time"] == {
        "calendar": "360_day",
        "earliest": "2000-02-27T00:00:00",
        "latest": "2000-03-01T00:00:00",
    }
    assert (variables["height"]["dimensions"], variables["height"]["max"]) == ([], 2)
    assert described["bytes"] == sum(file.stat().st_size for file in (tmp_path / "grid").rglob("*.pack"))
    lines = [line.split() for line in run("info", tmp_path / "grid").stdout.splitlines()]
    assert ["time=1,y=30,x=60", "20", "time;time;time;time;x;y"] in lines
    assert any(line[:3] == ["time", "5", "2000-02-27T00:00:00"] for line in lines)
    assert any(line[:2] == ["tas", "float32"] and line[-2:] == ["3", "K"] for line in lines)


@pytest.mark.parametrize(
    ("options", "leaf_shape", "scheme"),
    [
        (["--scheme", "kd"], [1, 30, 60], "x;y;time;x;y;time"),
        (["--scheme", "quadtree", "--order", "row-major"], [1, 30, 60], "x;y;x;y;time;time"),
        (["--scheme", "y;time;time,x"], [1, 30, 60], "y;time;x;time;x;y"),
        (["--leaf-size", 7200], [1, 60, 120], "time;time;time;time;x;y"),
        (["--leaf-shape", "time=2,y=120"], [2, 120, 8], "time;time;time;time;x;x;x;x;x"),
    ],
)
def test_options_shape_the_tree_and_change_no_answer(tmp_path, options, leaf_shape, scheme):
    field = hills((4, 120, 240))
    run("build", tmp_path / "grid", write_netcdf(tmp_path / "a.nc", {"tas": field}), *options)
    tas = info(tmp_path / "grid")[1]["tas"]
    assert (tas["leaf_shape"], ";".join(tas["scheme"])) == (leaf_shape, scheme)
    answer = query(tmp_path / "grid", 'if tas > 265:\n    mean("hot", tas)')["results"]["hot"]
    assert math.isclose(answer["mean"], field[field > 265].mean())


def test_an_append_writes_little(tmp_path):
    field = hills((101, 60, 120)).astype("f4")
    run("build", tmp_path / "grid", write_netcdf(tmp_path / "a.nc", {"tas": field[:100]}))
    before = stored_bytes(tmp_path / "grid")
    run("build", tmp_path / "grid", write_netcdf(tmp_path / "b.nc", {"tas": field[100:]}, 100), "--append")
    assert stored_bytes(tmp_path / "grid") - before < 0.015 * before
    tas = info(tmp_path / "grid")[1]["tas"]
    assert (tas["cells"], tas["missing"]) == (field.size, 0)


def test_many_small_variables_share_one_pack(tmp_path):
    variables = {f"v{i}": np.full((2, 2, 3)[: 3 * (i % 2 == 0)], i + 0.5) for i in range(300)}
    run("build", tmp_path / "grid", write_netcdf(tmp_path / "a.nc", variables))
    assert len(list((tmp_path / "grid").rglob("*.pack"))) == 1
    stored = Grid(tmp_path / "grid").variables
    for name, values in variables.items():
        np.testing.assert_array_equal(stored[name], values, strict=True)
