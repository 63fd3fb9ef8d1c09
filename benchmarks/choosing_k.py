"""How often the right k and the right verdict come out, beside the best plain silhouette.

    python benchmarks/choosing_k.py [--trials 200] [--first-seed 0] [--each]

Planted groups are unit Gaussians, 2 to 10 of them in 2 to 20 columns, whose centres are at least
8 apart and whose sizes differ by up to 5 times. Clouds have no groups. All have 100 to 20,000 rows,
and every column has units and an offset of its own. Plain silhouette is scikit-learn's, on
standard scores, with ten restarts for each k from 2 to 10.
"""

import argparse
from collections import Counter

import harness  # isort: split

import numpy as np
from scipy.spatial.distance import pdist
from sklearn.cluster import KMeans
from sklearn.metrics import silhouette_score
from sklearn.preprocessing import scale

import keenmeans

SEPARATION, LEAST_GROUP = 8, 20


def shape(rng):
    return int(np.exp(rng.uniform(np.log(100), np.log(20_000)))), int(rng.integers(2, 21))


def planted(rng):
    (n, d), k = shape(rng), int(rng.integers(2, 11))
    # The most evenly spread of a few draws: a close pair would push the others far out.
    layouts = rng.uniform(-1, 1, (20, k, d))
    centres = max(layouts, key=lambda layout: pdist(layout).min())
    centres *= SEPARATION / pdist(centres).min()
    shares = rng.uniform(1, 5, k)
    sizes = np.maximum(n * shares / shares.sum(), LEAST_GROUP * shares / shares.min()).astype(int)
    rows = centres.repeat(sizes, axis=0) + rng.normal(size=(sizes.sum(), d))
    return (rows + rng.uniform(0, 50, d)) * 10 ** rng.uniform(-2, 3, d), k


def gaussian(rng):
    n, d = shape(rng)
    return rng.normal(size=(n, d)) @ (np.eye(d) + rng.uniform(0, 1) * rng.normal(size=(d, d)))


def uniform(rng):
    return rng.uniform(size=shape(rng))


def log_normal(rng):
    return np.exp(rng.uniform(0.5, 2) * scale(gaussian(rng)))


def by_plain_silhouette(rows):
    rows = scale(rows[np.random.default_rng(0).permutation(len(rows))[:2000]])
    fits = {k: KMeans(k, n_init=10, random_state=0).fit_predict(rows) for k in range(2, 11)}
    return max(fits, key=lambda k: silhouette_score(rows, fits[k]))


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--trials", type=int, default=200)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--each", action="store_true", help="also print every miss")
    parser.add_argument("--no-peer", action="store_true")
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.trials)

    hits = {}
    for seed in seeds:
        rows, k = planted(np.random.default_rng(seed))
        found = keenmeans.segment(rows).summary()
        is_right = found["k"] == k and found["structure"] == "natural"
        if options.each and not is_right:
            print(f"seed {seed}: {rows.shape}, k={k}: {found['k']}, {found['structure']}")
        band = "2 to 4" if rows.shape[1] <= 4 else "5 to 20"
        outcome = found["k"] == k, is_right, options.no_peer or by_plain_silhouette(rows) == k
        for key in (band, "All"):
            hits.setdefault(key, []).append(outcome)
    harness.print_row("Columns", "Tables", "Right k", "And natural", "Right k by plain silhouette")
    for band, outcomes in sorted(hits.items()):
        harness.print_row(band, len(outcomes), *(f"{x:.1%}" for x in np.mean(outcomes, axis=0)))

    verdicts = ("natural", "reproducible", "practical")
    harness.print_row("Cloud", *verdicts)
    for cloud in (gaussian, uniform, log_normal):
        tables = (cloud(np.random.default_rng(seed)) for seed in seeds[::4])
        counts = Counter(keenmeans.segment(rows).model.fit.structure for rows in tables)
        harness.print_row(cloud.__name__, *(counts[verdict] for verdict in verdicts))


if __name__ == "__main__":
    main()
