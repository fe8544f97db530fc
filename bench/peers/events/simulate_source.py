"""Writes 1,000 simulated events for make_events.py to grow, with the multiplicities of CMS's single-muon data of 2012.

simulate_source.py OUT.root
"""

import sys

import awkward as ak
import numpy as np
import uproot

EVENTS = 1000


def collection(random, counts, least_pt, **more):
    size = counts.sum()
    fields = {
        "pt": least_pt + random.exponential(20, size),
        "eta": random.normal(0, 1.4, size),
        "phi": random.uniform(-np.pi, np.pi, size),
    } | {name: draw(size) for name, draw in more.items()}
    typed = {name: x.astype(np.float32 if x.dtype.kind == "f" else np.int32) for name, x in fields.items()}
    return ak.unflatten(ak.zip(typed), counts)


def main(path):
    random = np.random.default_rng(1)

    def leptons(counts, mass):
        return collection(
            random, counts, 5, mass=lambda n: np.full(n, mass), charge=lambda n: random.choice([-1, 1], n)
        )

    jets = random.negative_binomial(3, 3 / (3 + 1.7), EVENTS)
    columns = {
        "MET_pt": random.exponential(22, EVENTS).astype(np.float32),
        "MET_phi": random.uniform(-np.pi, np.pi, EVENTS).astype(np.float32),
        "Jet": collection(random, jets, 15, mass=lambda n: 2 + random.exponential(5, n), btag=random.random),
        "Muon": leptons(1 + random.poisson(0.33, EVENTS), 0.10566),
        "Electron": leptons(random.poisson(0.2, EVENTS), 0.000511),
    }
    with uproot.recreate(path) as file:
        file.mktree("Events", {name: ak.type(array).content for name, array in columns.items()}).extend(columns)


if __name__ == "__main__":
    main(sys.argv[1])
