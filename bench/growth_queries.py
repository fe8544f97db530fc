"""CPU time of queries with ten times the cuts or variations, and private memory of large results under --memory."""

import argparse
import subprocess
import tempfile
from pathlib import Path

import netCDF4
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from measure import time_query, watch
from simulate import events_file

STRING_ROWS = 1_000_000


def each(count, lines):
    """`lines` for each cut, whose number is {i}. Its threshold {t} rises to 20 however many there are."""
    return "".join(lines.format(i=i, t=20 * i / count) for i in range(count))


def cut_flows(x):
    return {
        "cuts": lambda n: each(n, f"if not {x} > {{t}}:\n    continue\ncount('cut {{i}}')\n"),
        "cuts in a loop": lambda n: (
            f"for i in range({n}):\n    if not {x} > 20 * i / {n}:\n        return\n    count(f'cut {{i}}')\n"
        ),
        "named cuts": lambda n: (
            each(n, f"c{{i}} = {x} > {{t}}\n") + each(n, "if not c{i}:\n    continue\ncount('cut {i}')\n")
        ),
    }


def jet_cuts(n):
    return each(n, "if not (len(Jet) > 0 and Jet[0].pt > 10 + {t}):\n    continue\ncount('cut {i}', weight=weight)\n")


def jet_variations(n):
    return f"""
for i in range({n}):
    jets = [replace(j, pt=j.pt * (0.9 + 0.2 * i / {n})) for j in Jet]
    if sum(j.pt > 30 for j in jets) >= 2:
        hist(f"ht {{i}}", sum(j.pt for j in jets if j.pt > 30), (50, 0, 1000), weight=weight)
"""


def grid_variations(n):
    return f"""
for i in range({n}):
    if rain * (0.9 + 0.2 * i / {n}) > 10:
        mean(f"wet {{i}}", rain, by=time.month, weight=cos(radians(lat)))
"""


# The dataset, the query's name, the smaller size, and the query of a given size.
GROWING = [
    *(("events", name, 200, make) for name, make in cut_flows("MET.pt").items()),
    ("events", "weighted cuts on jets", 200, jet_cuts),
    ("events", "variations", 100, jet_variations),
    *(("grid", name, 200, make) for name, make in cut_flows("rain").items()),
    ("grid", "variations", 100, grid_variations),
]

LARGE = {
    "a column of strings": "select('s', name=name)",
    "string keys": "count('c', by=name)",
    "top with strings": f"top('t', {STRING_ROWS // 2}, x, name=name)",
    "1,000 selections": "for i in range(1000):\n    if n % 50 == i % 50:\n        select(f's{i}', x=x)",
    "500 quantiles": "for i in range(500):\n    if n % 50 == i % 50:\n        quantiles(f'q{i}', x + i, [0.5])",
    "400 histograms": "for i in range(400):\n    if n % 10 == 0:\n        hist(f'h{i}', x, (20000, 0, 1 + i / 400))",
}


def grid_file(path, cells):
    lat, lon = np.linspace(-87.5, 87.5, 36), np.arange(0, 360, 5.0)
    days = max(cells // (lat.size * lon.size), 1)
    with netCDF4.Dataset(path, "w") as file:
        for name, values in {"time": np.arange(days), "lat": lat, "lon": lon}.items():
            file.createDimension(name, len(values))
            file.createVariable(name, "f8", (name,))[:] = values
        file["time"].units = "days since 2000-01-01"
        rain = np.random.default_rng(1).exponential(30, (days, lat.size, lon.size))
        file.createVariable("rain", "f4", ("time", "lat", "lon"))[:] = rain
    return path


def strings_file(path):
    numbers = np.arange(STRING_ROWS)
    names = [f"/store/data/Run2016/{number:012}.root" for number in numbers]
    pq.write_table(pa.table({"n": numbers, "x": np.random.default_rng(1).random(STRING_ROWS), "name": names}), path)
    return path


def cpu_seconds(args, dataset, code):
    """Of the whole command, so compiling and printing count too."""
    script = dataset.parent / "query.py"
    script.write_text(code)
    return min(time_query(args.orthant, dataset, script, args.threads).cpu_seconds for _ in range(args.repeat))


def show_growth(args, scratch):
    print("| Data | Query | Size | CPU seconds | Ten times the size | Ratio |\n|---|---|--:|--:|--:|--:|")
    for data, name, size, make in GROWING:
        small, large = (cpu_seconds(args, scratch / data, make(count)) for count in (size, 10 * size))
        print(f"| {data} | {name} | {size} | {small:.3f} | {large:.3f} | {large / small:.1f} |", flush=True)


def show_memory(args, scratch):
    print(f"\n| Results | Private MB | CPU seconds | With `--memory {args.memory}` | CPU seconds |")
    print("|---|--:|--:|--:|--:|")
    for name, code in LARGE.items():
        command = [args.orthant, "query", scratch / "strings", "-e", code, "--threads", str(args.threads)]
        runs = [watch([*command, *options], 0.002) for options in ([], ["--memory", args.memory])]
        print(f"| {name} | " + " | ".join(f"{peak / 1e6:.0f} | {cpu:.2f}" for _, cpu, peak in runs) + " |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the data is made and kept")
    parser.add_argument("--rows", type=int, default=250_000, help="events, and cells of the grid")
    parser.add_argument("--memory", default="16M")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--repeat", type=int, default=2)
    parser.add_argument("--orthant", default="orthant")
    args = parser.parse_args()

    events = events_file(args.folder, args.rows)
    with tempfile.TemporaryDirectory(dir=args.folder) as name:
        scratch = Path(name)
        sources = {
            "events": events,
            "grid": grid_file(scratch / "grid.nc", args.rows),
            "strings": strings_file(scratch / "strings.parquet"),
        }
        for data, source in sources.items():
            subprocess.run([args.orthant, "build", scratch / data, source], check=True, stdout=subprocess.DEVNULL)
        show_growth(args, scratch)
        show_memory(args, scratch)


if __name__ == "__main__":
    main()
