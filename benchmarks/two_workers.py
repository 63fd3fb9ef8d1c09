"""`KMeans` on two Dask workers: beside dask-ml and Spark MLlib, and the cost of one round.

python benchmarks/two_workers.py [fits] [rounds] [--rows 6000000] [--seeds 3] [--kinds groups]

It needs dask-ml, pyspark and Java. Everything listens on 127.0.0.1 alone. Under the name
distributed.py, this file would hide Dask's own package from every script beside it.
"""

import argparse
import os
import tempfile
from contextlib import contextmanager
from statistics import mean, median
from unittest.mock import patch

import harness  # isort: split

import dask.array as da
import numpy as np
import psutil
from distributed import Client, LocalCluster, wait

import keenmeans
from keenmeans.backends.dask import on_workers
from keenmeans.backends.dask.rows import DaskRows

COLUMNS, K, PARTITIONS = 20, 8, 8


@contextmanager
def two_workers():
    options = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": None}
    web = {"dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, scheduler_kwargs=web, **options) as cluster,
        Client(cluster) as client,
    ):
        yield client


def on_dask(client, X, partitions=PARTITIONS):
    workers, chunks = list(client.nthreads()), []
    for number, part in enumerate(np.array_split(X, partitions)):
        future = client.scatter(part, workers=[workers[number % 2]], hash=False)
        chunks.append(da.from_delayed(future, part.shape, part.dtype))
    table = da.concatenate(chunks).persist()
    wait(table)
    return table


def dask_fit(estimator, table):
    def fit(seed):
        model = estimator(n_clusters=K, random_state=seed).fit(table)
        wait(model.labels_.persist())  # both libraries leave them lazy
        return model.cluster_centers_, model.n_iter_

    return fit


@contextmanager
def spark_fit(X):
    """Two threads, and the rows cached as vectors. Its time leaves out the labels."""
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", SPARK_LOCAL_HOSTNAME="localhost")
    import pyarrow as pa
    import pyarrow.parquet
    from pyspark.ml.clustering import KMeans
    from pyspark.ml.functions import array_to_vector
    from pyspark.sql import SparkSession

    settings = {
        "spark.master": "local[2]",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.memory": "8g",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.log.level": "ERROR",
    }
    with (
        tempfile.TemporaryDirectory() as folder,
        SparkSession.builder.config(map=settings).getOrCreate() as spark,
    ):
        for number, part in enumerate(np.array_split(X, PARTITIONS)):
            rows = pa.FixedSizeListArray.from_arrays(part.ravel(), COLUMNS)
            pyarrow.parquet.write_table(pa.table({"row": rows}), f"{folder}/{number}.parquet")
        frame = spark.read.parquet(folder).select(array_to_vector("row").alias("features")).cache()
        frame.count()
        KMeans(k=K).fit(frame.limit(100_000))  # so that Java has compiled its loops

        def fit(seed):
            model = KMeans(k=K, seed=seed).fit(frame)
            return np.array(model.clusterCenters()), model.summary.numIter

        yield fit


def compare(client, kind, X, seeds, peers):
    table, estimators = on_dask(client, X), {"keenmeans": keenmeans.KMeans}
    if "dask-ml" in peers:
        import dask_ml.cluster

        estimators["dask-ml"] = dask_ml.cluster.KMeans
    for estimator in estimators.values():
        dask_fit(estimator, on_dask(client, X[:50_000], 2))(0)
    jobs = {name: dask_fit(estimator, table) for name, estimator in estimators.items()}
    if "spark" in peers:
        with spark_fit(X) as jobs["Spark MLlib"]:
            runs = harness.take_turns(jobs, seeds)
    else:
        runs = harness.take_turns(jobs, seeds)

    inertias = {
        name: [harness.inertia_of(X, centres) for centres, _ in results]
        for name, (_, results) in runs.items()
    }
    for name, (times, results) in runs.items():
        excess = np.array(inertias[name]) / mean(inertias["keenmeans"]) - 1
        harness.print_row(
            kind,
            name,
            f"{mean(times):.2f} s ({min(times):.2f} to {max(times):.2f})",
            f"{mean(times) / mean(runs['keenmeans'][0]):.1f}x",
            f"{excess.mean():+.3%} ({excess.min():+.3%} to {excess.max():+.3%})",
            f"{mean(rounds for _, rounds in results):.0f} rounds",
        )


def sent(job):
    """Seconds, and the bytes on loopback: every hop, with headers and the workers' heartbeats."""
    before = psutil.net_io_counters(pernic=True)["lo"].bytes_sent
    seconds, _ = harness.timed(job)
    return seconds, psutil.net_io_counters(pernic=True)["lo"].bytes_sent - before


def print_cost(name, costs):
    seconds, sizes = zip(*costs, strict=True)
    harness.print_row(name, f"{median(seconds) * 1e3:,.0f} ms", f"{median(sizes) / 1e3:,.0f} kB")


def round_costs(rows, centres):
    rows.step(centres[0])
    return [sent(lambda each=each: rows.step(each)) for each in centres[1:]]


def time_rounds(client, kind, X):
    table, rng = on_dask(client, X), np.random.default_rng(0)
    rows, jumps = DaskRows(table), [X[rng.choice(len(X), K)] for _ in range(16)]
    descent = jumps[:1]
    for _ in range(50):
        descent.append(rows.step(descent[-1]).means)
    print_cost(f"{kind}: a round with new centres", round_costs(rows, jumps))
    print_cost(f"{kind}: rounds 31 to 50 of a descent", round_costs(rows, descent[30:]))
    print_cost(f"{kind}: a round that visits no row", round_costs(rows, jumps[:1] * 16))
    with patch.object(
        on_workers.OnWorkers, "map", autospec=True, side_effect=on_workers.OnWorkers.map
    ) as passes:
        fits = [sent(lambda s=s: keenmeans.KMeans(K, random_state=s).fit(table)) for s in range(5)]
    print_cost(f"{kind}: a default fit, of {passes.call_count / 5:.1f} passes", fits)


def time_scheduling(client):
    """The tasks and partitions of a billion rows on 100 workers, with hardly any rows in them."""
    table = da.random.default_rng(0).random((1200 * 64, COLUMNS), chunks=(64, -1)).persist()
    with patch.object(on_workers, "_LARGEST_GROUP", table.nbytes / 200):
        rows = DaskRows(table)
        costs = round_costs(rows, [rows.points(np.arange(K))] * 10)
    print_cost(f"a round of {len(rows._held._groups)} tasks on 1,200 tiny partitions", costs)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["fits", "rounds"])
    parser.add_argument("--rows", type=int, default=6_000_000)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--kinds", nargs="+", default=["groups", "continuum"])
    parser.add_argument("--peers", nargs="*", default=["dask-ml", "spark"])
    harness.add_tables_option(parser)
    options = parser.parse_args()
    with two_workers() as client:
        for kind in options.kinds:
            X = harness.tables_from(options.tables)[kind](options.rows, COLUMNS, "float64")
            if "fits" in options.parts:
                compare(client, kind, X, options.seeds, options.peers)
            if "rounds" in options.parts:
                time_rounds(client, kind, X)
        if "rounds" in options.parts:
            time_scheduling(client)


if __name__ == "__main__":
    main()
