"""Random nested events. Each column changes its habits every few rows, so that pruning has something to skip."""

import itertools
import math
import random

import pyarrow as pa

from plain_numbers import THRESHOLDS, around

ODD_FLOATS = [math.nan, math.inf, -math.inf, -0.0, 0.0, 1e-30, -1e30, 0.1, 2.0**53, None]
# Whether a choice between a float32 and a float64 rounds a constant depends on both, and plain Python sees only one.
# So only `level` and `levels`, which are never mixed with float64, hold values that a query's constants round to.
ODD_FLOAT32S = [{0.1: 0.7, 2.0**53: 2.0**54 + 2.0**40}.get(x, x) for x in ODD_FLOATS]
LARGE_INTS = [2**63 - 1, -(2**63), 2**53 + 1, 2**53, -(2**53) - 1, 2**31, 2**62, 0, -1]
WORDS = ["", "a", "ab", "B", "mu", "ttbar", "é", "μμ", "a longer word than most"]

KINEMATICS = [("pt", pa.float32()), ("eta", pa.float32()), ("phi", pa.float64()), ("mass", pa.float32())]
JET = [*KINEMATICS, ("iso", pa.float32()), ("id", pa.int32()), ("good", pa.bool_())]
JET += [("label", pa.string()), ("hits", pa.list_(pa.int16()))]
MUON = [*KINEMATICS, ("iso", pa.float64()), ("id", pa.int8()), ("good", pa.bool_()), ("jet", pa.int32())]
SCHEMA = pa.schema(
    [
        ("event", pa.int64()),
        ("run", pa.uint32()),
        ("n", pa.int16()),
        ("big", pa.int64()),
        ("patchy", pa.int32()),
        ("rising", pa.float64()),
        ("x", pa.float64()),
        ("w", pa.float32()),
        ("MET_pt", pa.float32()),
        ("MET_phi", pa.float32()),
        ("flag", pa.bool_()),
        ("word", pa.string()),
        ("scales", pa.list_(pa.float32())),
        ("level", pa.float32()),
        ("levels", pa.list_(pa.float32())),
        ("table", pa.list_(pa.list_(pa.int64()))),
        ("Jet", pa.list_(pa.struct(JET))),
        # Flat columns that share their lengths are the other way to make a collection.
        *((f"Muon_{name}", pa.list_(kind)) for name, kind in MUON),
    ]
)


def stretches(rng, *habits):
    """Endless values: runs that each follow one habit, or repeat one of its values."""
    while True:
        habit, length = rng.choice(habits), rng.choice([3, 10, 25, 70, 140])
        if rng.random() < 0.25:
            yield from itertools.repeat(habit(), length)
        else:
            yield from (habit() for _ in range(length))


def floats(rng, odd=ODD_FLOAT32S):
    return stretches(
        rng,
        lambda: rng.gauss(0, 3),
        lambda: rng.randint(-8, 8) / 2,
        lambda: rng.uniform(20, 60),
        lambda: rng.choice([0.0, -0.0]),
        lambda: rng.choice(odd) if rng.random() < 0.3 else rng.gauss(0, 30),
        lambda: rng.choice([math.nan, 1.5]),
    )


def levels(rng):
    near = around(THRESHOLDS)
    return stretches(rng, lambda: rng.choice(THRESHOLDS), lambda: rng.choice([*near, math.nan]))


def ints(rng):
    return stretches(rng, lambda: rng.randint(0, 3), lambda: rng.randint(-4, 4), lambda: rng.randint(10, 100))


def bools(rng):
    return stretches(rng, lambda: rng.random() < 0.5, lambda: rng.random() < 0.9)


def words(rng):
    return stretches(rng, lambda: rng.choice(WORDS), lambda: rng.choice(WORDS[:3]))


def lists(rng, items, longest):
    lengths = stretches(rng, lambda: rng.randint(0, longest), lambda: rng.randint(0, 1), lambda: rng.randint(1, 3))
    return (list(itertools.islice(items, length)) for length in lengths)


def particles(rng, **more):
    """The kinematics are tame, so that four-vectors are well conditioned; `iso` takes the odd values."""
    fields = {
        "pt": stretches(rng, lambda: rng.uniform(5, 25), lambda: 20 + rng.expovariate(0.05)),
        "eta": iter(lambda: rng.uniform(-2.5, 2.5), None),
        "phi": iter(lambda: rng.uniform(-3.14, 3.14), None),
        "mass": stretches(rng, lambda: rng.uniform(1, 10)),
        "iso": floats(rng),
        "id": ints(rng),
        "good": bools(rng),
        **more,
    }
    return (dict(zip(fields, values, strict=True)) for values in zip(*fields.values(), strict=True))


def random_table(seed, rows):
    rng = random.Random(seed)
    streams = {
        "event": itertools.count(),
        "run": itertools.accumulate(iter(lambda: int(rng.random() < 0.03), None)),
        "n": ints(rng),
        "big": stretches(rng, lambda: rng.choice(LARGE_INTS), lambda: 2**53 + rng.randint(-2, 2)),
        "patchy": stretches(rng, lambda: rng.randint(0, 5), lambda: rng.choice([None, 1, 2])),
        "rising": itertools.accumulate(iter(lambda: rng.choice([0.0, 0.25, rng.random()]), None), initial=-20.0),
        "x": floats(rng, ODD_FLOATS),
        "w": stretches(rng, lambda: rng.randint(1, 16) / 8, lambda: rng.choice([0.5, 2.0, 0.0, math.nan])),
        "MET_pt": stretches(rng, lambda: rng.uniform(1, 30), lambda: rng.uniform(30, 200)),
        "MET_phi": iter(lambda: rng.uniform(-3.14, 3.14), None),
        "flag": bools(rng),
        "word": words(rng),
        "scales": (items or rng.choice([[], None]) for items in lists(rng, floats(rng), 4)),
        "table": lists(rng, lists(rng, ints(rng), 3), 3),
        "Jet": lists(rng, particles(rng, label=words(rng), hits=lists(rng, ints(rng), 3)), 5),
        "Muon": lists(rng, particles(rng, jet=iter(lambda: rng.randint(-1, 2), None)), 3),
    }
    columns = {name: list(itertools.islice(stream, rows)) for name, stream in streams.items()}
    columns["scales"][rng.randrange(rows)] = list(itertools.islice(floats(rng), 66))  # long lists take other paths
    columns["level"] = list(itertools.islice(levels(rng), rows))
    columns["levels"] = list(itertools.islice(lists(rng, levels(rng), 3), rows))
    muons = columns.pop("Muon")
    columns |= {f"Muon_{name}": [[muon[name] for muon in event] for event in muons] for name, _ in MUON}
    return pa.table(columns, schema=SCHEMA)
