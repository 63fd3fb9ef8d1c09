"""Check and time the GPU back end, beside PyTorch and against the card's measured ceilings.

python benchmarks/gpu.py [--no-tests]
"""

import argparse
import statistics
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import torch
from harness import print_row
from tables import KINDS
from triton.testing import do_bench

from keenmeans import KMeans
from keenmeans.backends.gpu import open_on_gpu

SHAPES = [(6_000_000, 20, 8), (4_000_000, 128, 1024), (1_000_000, 768, 4096)]
ROUNDS = 20


def ceilings():
    """Bytes a second of a copy (read and written), and operations a second of a float16 product."""
    source = torch.randn(2**29, device="cuda")
    target, square = torch.empty_like(source), torch.randn(8192, 8192, device="cuda").half()
    copy_ms = do_bench(lambda: target.copy_(source), return_mode="median")
    product_ms = do_bench(lambda: square @ square, return_mode="median")
    return 2 * source.nbytes / copy_ms * 1e3, 2 * 8192**3 / product_ms * 1e3


def seconds(job, repeats=5):
    times = []
    for _ in range(repeats + 1):
        torch.cuda.synchronize()
        start = time.perf_counter()
        result = job()
        torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:]), result


def our_round(X, start):
    """The mean of the first twenty rounds, in the first of which every row moves."""
    times = []
    for _ in range(6):
        rows, centres = open_on_gpu(X, None, "cuda"), start
        rows.labels(start[:1])  # makes the float16 copy, which PyTorch is also given beforehand
        began = time.perf_counter()
        for _ in range(ROUNDS):
            centres = rows.step(centres).means
        times.append(time.perf_counter() - began)
    return statistics.median(times[1:]) / ROUNDS


def torch_lloyd(X, low, start):
    """Matrix product and argmin in `low`'s precision, in pieces of at most 2^28 scores."""
    centres, k = start.clone(), len(start)
    for _ in range(ROUNDS):
        narrow = centres.to(low.dtype)
        norms = (centres.square().sum(1) / 2).to(low.dtype)
        pieces = low.split(2**28 // k)
        labels = torch.cat([torch.addmm(norms, x, narrow.T, alpha=-1).argmin(1) for x in pieces])
        if k <= 64:  # atomics would queue at so few addresses
            members = (labels[:, None] == torch.arange(k, device="cuda")).to(X.dtype)
            sums, sizes = members.T @ X, members.sum(0)[:, None]
        else:
            sums = torch.zeros_like(centres).index_add_(0, labels, X)
            sizes = torch.bincount(labels, minlength=k)[:, None]
        centres = torch.where(sizes > 0, sums / sizes, centres)
    return centres


def wrong_labels(X, model):
    """Among every 16th row, by PyTorch's float64 product; rows it cannot call are left out."""
    rows, centres = X[::16].double(), torch.from_numpy(model.cluster_centers_).cuda().double()
    two = (centres.square().sum(1) / 2 - rows @ centres.T).topk(2, largest=False)
    differs = two.indices[:, 0].cpu().numpy() != model.labels_[::16]
    return int((differs & (two.values.diff()[:, 0] > 1e-9).cpu().numpy()).sum())


def measure(kind, n, d, k, bandwidth, arithmetic):
    on_host = KINDS[kind](n, d, "float32")
    X, start = torch.from_numpy(on_host).cuda(), on_host[:k].astype(float)
    floor = max(X.nbytes / bandwidth, 2 * n * d * k / arithmetic)
    ours = our_round(X, start)
    peers = [seconds(lambda low=low: torch_lloyd(X, low, X[:k]), 1) for low in (X.half(), X)]
    peer, centres = min(peers, key=lambda run: run[0])
    peer /= ROUNDS
    model = KMeans(k, init=start, max_iter=ROUNDS, tol=0, device="cuda")
    from_tensor, from_host = (
        seconds(lambda rows=rows: model.fit(rows), 3)[0] for rows in (X, on_host)
    )
    assert wrong_labels(X, model) == 0
    inertia, model.cluster_centers_ = model.inertia_, centres.cpu().numpy()
    assert np.isclose(-model.score(X), inertia, rtol=5e-3)
    print_row(
        f"{n:,} x {d}, {k:,}", kind, f"{ours * 1e3:.2f}", f"{floor * 1e3:.2f}",
        f"{ours / floor:.2f}", f"{peer * 1e3:.2f}", f"{peer / ours:.1f}x",
        f"{from_tensor * 1e3:.0f}", f"{from_host * 1e3:.0f}",
    )  # fmt: skip


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--no-tests", action="store_true", help="time without running tests/gpu first"
    )
    arguments = parser.parse_args()
    if not torch.cuda.is_available():
        sys.exit("PyTorch finds no GPU.")
    if not arguments.no_tests:
        tests = Path(__file__).parents[1] / "tests" / "gpu"
        subprocess.run([sys.executable, "-m", "pytest", "-q", "-n", "auto", tests], check=True)
    torch.backends.cuda.matmul.allow_tf32 = True
    bandwidth, arithmetic = ceilings()
    card = torch.cuda.get_device_name()
    print(f"{card}: {bandwidth / 1e12:.2f} TB/s, {arithmetic / 1e12:.0f} TFLOP/s. Times are in ms.")
    print_row(
        "Rows x columns, k", "Table", "Round", "Ceiling", "Over it", "PyTorch", "Speed-up",
        "Fit of a tensor", "Fit of an array",
    )  # fmt: skip
    for shape in SHAPES:
        for kind in KINDS:
            measure(kind, *shape, bandwidth, arithmetic)


if __name__ == "__main__":
    main()
