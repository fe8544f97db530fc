"""The table and the plot of docs/internals/scheduling.md. It needs the simulator that model.py names."""

import argparse
import statistics
from dataclasses import dataclass
from pathlib import Path

from matplotlib.figure import Figure
from model import DELAY, NONE, STRICT, Cluster, Policy, queueing_time, simulate, workload

POLICIES = {
    "No locality": Policy(NONE),
    "Strict locality": Policy(STRICT),
    "Delay, 3 s": Policy(DELAY, 3),
    "No locality, shortest first": Policy(NONE, 0, True),
    "Strict, shortest first": Policy(STRICT, 0, True),
    "Delay 0 s, shortest first": Policy(DELAY, 0, True),
    "Delay 3 s, shortest first": Policy(DELAY, 3, True),
    "Delay 10 s, shortest first": Policy(DELAY, 10, True),
    "Delay 3 s, shortest first, hot copies": Policy(DELAY, 3, True, 4),
    "Strict, shortest first, hot copies": Policy(STRICT, 0, True, 4),
}
WARM_UP = 0.2  # the share of the jobs that is not counted


@dataclass(frozen=True)
class Site:
    cluster: Cluster
    datasets: int
    shards: int  # in each
    jobs: int


def site(
    nodes: int, data: int, datasets: int, disks: float, link: float, origin: float, shard: float, jobs: int
) -> Site:
    """Sizes are in GB and rates in GB/s; `disks` is their size over the data's. A thread computes 0.125 GB/s."""
    shards = round(data / shard)
    times = {"compute": shard / 0.125, "link": shard / link, "origin": shard / origin}
    cache, preloaded = round(disks * shards / nodes), round(min(disks, 1) * shards)
    cluster = Cluster(nodes, 8, cache, **times, latency=0.05, hop=0.005, overhead=0.02, preloaded=preloaded)
    return Site(cluster, datasets, shards // datasets, jobs)


SITES = {
    "16 nodes, 1 GbE": site(16, 32_000, 32, 1.5, 0.125, 1, 0.25, 600),
    "16 nodes, 10 GbE": site(16, 32_000, 32, 1.5, 1.25, 2, 0.25, 600),
    "16 nodes, small disks": site(16, 32_000, 32, 0.25, 1.25, 10, 0.25, 600),
    "100 nodes": site(100, 200_000, 64, 1.25, 1.25, 5, 0.5, 400),
    "1,000 nodes, 1 PB": site(1000, 1_000_000, 100, 1.25, 1.25, 20, 1, 300),
}


def mean_time(where: Site, policy: Policy, load: float, seeds: int) -> float:
    times = []
    for seed in range(seeds):
        jobs = workload(where.cluster, where.datasets, where.shards, load, where.jobs, seed)
        times += simulate(where.cluster, policy, jobs)["seconds"][int(WARM_UP * len(jobs)) :]
    return statistics.mean(times)


def model_time(where: Site, load: float, shortest_first: bool) -> float:
    cluster = where.cluster
    return queueing_time(where.shards * cluster.compute / (cluster.nodes * cluster.threads), load, shortest_first)


def print_table(load: float, seeds: int) -> None:
    times = {name: [mean_time(where, one, load, seeds) for where in SITES.values()] for name, one in POLICIES.items()}
    best = [min(column) for column in zip(*times.values(), strict=True)]
    times["*Model: in order*"] = [model_time(where, load, False) for where in SITES.values()]
    times["*Model: shortest first*"] = [model_time(where, load, True) for where in SITES.values()]
    print(f"| Policy | {' | '.join(SITES)} | Over the best |\n|---|" + "--:|" * (len(SITES) + 1))
    for name, row in times.items():
        over = statistics.geometric_mean(time / least for time, least in zip(row, best, strict=True))
        print(f"| {name} | {' | '.join(f'{time:,.1f}' for time in row)} | {over:.2f} |")


def plot(path: Path, seeds: int) -> None:
    figure, loads = Figure(figsize=(9, 4), layout="constrained"), [0.2, 0.35, 0.5, 0.65, 0.8]
    shown = ["No locality", "Strict locality", "Delay, 3 s", "Strict, shortest first", "Delay 3 s, shortest first"]
    for axes, name in zip(figure.subplots(1, 2), ["16 nodes, 1 GbE", "1,000 nodes, 1 PB"], strict=True):
        for policy in shown:
            axes.plot(loads, [mean_time(SITES[name], POLICIES[policy], x, seeds) for x in loads], "o-", label=policy)
        axes.plot(loads, [model_time(SITES[name], x, True) for x in loads], "k:", label="Model: shortest first")
        axes.set(title=name, xlabel="Load", ylabel="Mean completion time (s)", yscale="log")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False)
    figure.savefig(path, dpi=90)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--load", type=float, default=0.7)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--plot", type=Path, help="draw this, in place of the table")
    args = parser.parse_args()
    if args.plot:
        plot(args.plot, args.seeds)
    else:
        print_table(args.load, args.seeds)


if __name__ == "__main__":
    main()
