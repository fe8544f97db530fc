"""What ten times the columns of a table, or the variables of a grid, cost in CPU time and on disk."""

import argparse
import shutil
import subprocess
import sys
from pathlib import Path

import netCDF4
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from measure import cpu_of_children

FACTOR, MOST_GROWTH = 10, 12
ROWS, STEPS, CELLS = 200, 4, 50

# Each starts from a copy of the dataset `d.ort`. `first` and `second` stand for the input files.
COMMON = {
    "build": "build new.ort first",
    "append": "build d.ort --append second",
    "subset": "subset d.ort new.ort --where v0>0.5",
    "define": "define d.ort twice -e 2*v0",
    "drop": "drop d.ort v1",
    "info": "info d.ort --json",
    "export .csv": "subset d.ort out.csv",
    "export .parquet": "subset d.ort out.parquet",
    "export .root": "subset d.ort out.root",
    "export .nc": "subset d.ort out.nc",
    "export .zarr": "subset d.ort out.zarr",
}
OPERATIONS = {
    "events": COMMON | {"sort": "reorganize d.ort --sort-by v0"},
    "grid": COMMON | {"reorganize": "reorganize d.ort --leaf-shape time=2"},
}
# uproot's time to start a TTree grows with the square of its branches: measure that with --columns 150.
USUAL = {name for operations in OPERATIONS.values() for name in operations} - {"export .root"}


def write_events(path, width, part):
    rng = np.random.default_rng(part)
    pq.write_table(pa.table({f"v{i}": rng.random(ROWS, np.float32) for i in range(width)}), path)


def write_grid(path, width, part):
    """The coordinates come last, where a search by name takes longest to find them."""
    rng = np.random.default_rng(part)
    with netCDF4.Dataset(path, "w") as file:
        file.createDimension("time", STEPS)
        file.createDimension("x", CELLS)
        variables = [file.createVariable(f"v{i}", "f4", ("time", "x")) for i in range(width)]
        file.createVariable("time", "f8", "time").units = "days since 2000-01-01"
        file.createVariable("x", "f8", "x")
        file["time"][:], file["x"][:] = part * STEPS + np.arange(STEPS), np.arange(CELLS)
        for variable in variables:
            variable[:] = rng.random((STEPS, CELLS))


def bytes_in(folder):
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def costs(args, kind, width):
    """For each operation, its least CPU seconds and the bytes that it adds."""
    folder = args.folder.resolve() / f"{kind}-{width}"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    suffix, write = (".parquet", write_events) if kind == "events" else (".nc", write_grid)
    files = {name: folder / f"{name}{suffix}" for name in ("first", "second")}
    for part, path in enumerate(files.values()):
        write(path, width, part)
    subprocess.run([args.orthant, "build", folder / "d.ort", files["first"]], check=True, stdout=subprocess.DEVNULL)

    def once(words):
        place = folder / "work"
        shutil.rmtree(place, ignore_errors=True)
        shutil.copytree(folder / "d.ort", place / "d.ort")
        command = [args.orthant, *(files.get(word, word) for word in words.split()), "--threads", "1"]
        size, cpu = bytes_in(place), cpu_of_children()
        subprocess.run(command, cwd=place, check=True, stdout=subprocess.DEVNULL)
        return cpu_of_children() - cpu, bytes_in(place) - size

    def least(words):
        first = once(words)
        return min([first, *(once(words) for _ in range(args.repeat - 1 if first[0] < 1 else 0))])

    return {name: least(words) for name, words in OPERATIONS[kind].items() if name in args.only}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the data is made")
    parser.add_argument("--columns", type=int, default=500, help="the smaller number")
    parser.add_argument("--kinds", nargs="+", choices=OPERATIONS, default=list(OPERATIONS))
    parser.add_argument("--only", nargs="+", default=USUAL, help="these operations alone, such as 'export .root'")
    parser.add_argument("--repeat", type=int, default=3, help="of an operation that takes under a second")
    parser.add_argument("--orthant", default="orthant")
    args = parser.parse_args()
    args.orthant = Path(shutil.which(args.orthant)).absolute()

    print(f"| From {args.columns} to {FACTOR * args.columns} columns | CPU seconds | Times | Disk, times |")
    print("|---|---|---|---|")
    worst = 0
    for kind in args.kinds:
        few, many = (costs(args, kind, width) for width in (args.columns, FACTOR * args.columns))
        for name, (seconds, size) in few.items():
            growth = many[name][0] / seconds, many[name][1] / size if size else 0
            disk = f"{growth[1]:.1f}" if size else ""
            print(f"| {kind}: {name} | {seconds:.3f} to {many[name][0]:.3f} | {growth[0]:.1f} | {disk} |", flush=True)
            worst = max(worst, *growth)
    if worst > MOST_GROWTH:
        sys.exit(f"a cost grew more than {MOST_GROWTH} times")


if __name__ == "__main__":
    main()
