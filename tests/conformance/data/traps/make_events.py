#!/usr/bin/env python3
"""Write the event files of conformance/traps.toml beside this script. Needs uproot, awkward and pyarrow."""

import os
from pathlib import Path

import awkward as ak
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import uproot
from numpy import inf, nan


def lists(rows, dtype="f4"):
    flat = np.array([x for row in rows for x in row], dtype)
    return ak.unflatten(flat, np.array([len(row) for row in rows], "i8"))


def tree(name, **branches):
    """A TTree. A zipped collection is written as in NanoAOD: nJet, Jet_pt, ..."""
    types = {
        k: v.type.content if isinstance(v, ak.Array) else np.dtype((v.dtype, v.shape[1:])) for k, v in branches.items()
    }
    with uproot.recreate(name) as file:
        events = file.mktree("Events", types)
        if len(next(iter(branches.values()))):
            events.extend(branches)


def parquet(name, columns):
    pq.write_table(pa.table(columns), name, compression="zstd")


def nan_runs():
    x = np.repeat([1.0, nan, 5.0], 20_000)
    x[[7, 12_345, 59_999]] = nan
    parquet("nan_runs.parquet", {"x": x})


def special_floats():
    tree(
        "special_floats.root",
        x=np.array([-0.0, 0.0, inf, -inf, nan, 1.5, -2.5], "f4"),
        zero=np.array([0.0, -0.0, 0.0, 0.0, -0.0, 0.0, 0.0]),
    )


def crowded():
    tree(
        "crowded.root",
        Jet=ak.zip({"pt": lists([range(1, n + 1) for n in (2, 150, 0, 3)])}),
        Tau=ak.zip({"pt": lists([[]] * 4), "charge": lists([[]] * 4, "i4")}),
    )


def parts():
    """Three files of one dataset, between which the types and the triggers changed."""
    old = {
        "event": np.array([1, 2, 3], "i8"),
        "code": np.array([-128, -1, 127], "i1"),
        "quality": np.array([0, 200, 255], "u1"),
        "word": np.array([0, 2**31, 2**32 - 1], "u4"),
        "Jet": ak.zip({"pt": lists([[10, 20], [], [30]])}),
    }
    tree("part_old.root", **old)
    tree("part_empty.root", **{name: values[:0] for name, values in old.items()})
    tree(
        "part_new.root",
        Jet=ak.zip({"pt": lists([[40], [50, 60]])}),
        HLT_New=np.array([True, False]),
        word=np.array([-1, 5], "i4"),
        quality=np.array([-1, 300], "i2"),
        code=np.array([-70_000, 128], "i4"),
        event=np.array([4, 5], "i8"),
    )


def truncated():
    """The tree's description survives; the second half of its only basket does not."""
    tree("cut_short.root", event=np.arange(6, 2006))
    with uproot.open("cut_short.root") as file:
        branch = file["Events/event"]
        middle = branch.member("fBasketSeek")[0] + branch.member("fBasketBytes")[0] // 2
    os.truncate("cut_short.root", middle)


def identifiers():
    tree(
        "identifiers.root",
        event=np.array([2**53, 2**53 + 1, 2**53 + 2, 2**63 - 1], "u8"),
        offset=np.array([-(2**63), -(2**53) - 1, 0, 2**63 - 1], "i8"),
    )


def arrays():
    tree(
        "fixed_arrays.root",
        position=np.arange(12, dtype="f4").reshape(4, 3),
        layers=np.array([[1, 0], [1, 1], [0, 0], [0, 1]], bool),
    )
    with uproot.recreate("vectors.root") as file:
        file.mkrntuple(
            "Events",
            ak.Array(
                {
                    "Jet_pt": lists([[50, 30], [], [70], [90, 80, 20]]),
                    "Muon_pt": lists([[5, 6], [7], [8], [9]]),
                    "Muon_jetIdx": lists([[1, 2], [0], [-1], [2]], "i4"),
                    "hits": lists([[], [3, -4, 5], [], [6]], "i2"),
                }
            ),
        )


def edges_and_angles():
    tree("whole_numbers.root", x=np.arange(51, dtype="f4"), w=np.array([2**24] + [1] * 49 + [-3], "f4"))
    tree(
        "seam.root",
        Photon=ak.zip(
            {
                "pt": lists([[40, 40], [40, 40], [1000, 3000]]),
                "eta": lists([[0, 0], [0, 0], [2.25, 2.25]]),
                "phi": lists([[3.125, -3.125], [-3, 3], [0.75, 0.75]]),
                "mass": lists([[0, 0]] * 3),
            }
        ),
    )


def text():
    parquet(
        "mesures d'été.parquet",
        {
            "énergie": [1.0, 2.0, 4.0, 8.0, 16.0, 32.0],
            "Δφ (rad)": [0.5, 0.25, 0.0, -0.25, -0.5, 1.0],
            "label": ['say "hi"', "it's", "", "a\\b\n\tc", "μ⁺μ⁻ 𝜈", 'say "hi"'],
        },
    )


def nulls():
    parquet(
        "nulls.parquet",
        {
            "met": pa.array([10, None, 30, None], pa.float32()),
            "hits": pa.array([[1.5, 2.5], None, [], [4.0]], pa.list_(pa.float64())),
            "vertices": pa.array([3, 0, None, 7], pa.int32()),
            "passed": pa.array([True, None, False, None]),
        },
    )


if __name__ == "__main__":
    os.chdir(Path(__file__).parent)
    for write in (
        nan_runs,
        special_floats,
        crowded,
        parts,
        truncated,
        identifiers,
        arrays,
        edges_and_angles,
        text,
        nulls,
    ):
        write()
