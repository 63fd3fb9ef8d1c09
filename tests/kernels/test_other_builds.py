"""The oracle's tests once more, with the kernels compiled another way."""

import os
import platform
import subprocess
import sys
from pathlib import Path

import pytest

TESTS = Path(__file__).parents[1]
ORACLE, ROUGH, WIDE, SMALL = (
    TESTS / "backends" / f"test_{name}.py" for name in ("against_oracle", "rough", "wide", "small")
)
DRAWS = TESTS / "core" / "test_draws.py"
AVX2 = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx,+avx2,+bmi,+bmi2,+fma"}
DIGEST = """
import hashlib, numpy as np
from keenmeans import KMeans
from keenmeans.kernels.vectors import TILE
print(TILE)
for n, d, k in [(30_000, 11, 7), (3000, 7, 20), (1000, 4, 30), (9000, 5, 9), (3000, 130, 60)]:
    model = KMeans(k, random_state=0).fit(np.random.default_rng(0).normal(size=(n, d)))
    state = model.cluster_centers_.tobytes() + model.labels_.tobytes()
    print(hashlib.sha256(state).hexdigest(), model.inertia_.hex())
"""


def run(settings, *arguments):
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(command, env=os.environ | settings, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.skipif(platform.machine() not in ("x86_64", "AMD64"), reason="AVX2 is for x86")
def test_a_cpu_without_avx512_passes_and_gives_the_same_bits():
    run(AVX2, "-m", "pytest", "-q", ORACLE, ROUGH, WIDE)
    tile, *narrow = run(AVX2, "-c", DIGEST).split()
    assert tile == "16"
    assert narrow == run({}, "-c", DIGEST).split()[1:]


def test_no_kernel_reads_or_writes_out_of_bounds():
    run({"NUMBA_BOUNDSCHECK": "1"}, "-m", "pytest", "-q", ORACLE, ROUGH, WIDE, SMALL, DRAWS)


def test_integer_products_need_no_particular_instruction():
    run({"NUMBA_CPU_NAME": "generic"}, "-m", "pytest", "-q", WIDE, "-k", "hair or any_sequence")
