"""The cache, tried in fresh processes on a private copy of the kernels."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import keenmeans

SCRIPT = """
import numpy as np
from keenmeans.kernels.compiler import announce_compiling
from keenmeans.kernels.sums import add_sums
sums, whole = np.ones((2, 1, 2, 8)), np.empty((1, 2, 8))
with announce_compiling(lambda: print("compiling")):
    add_sums(sums, whole)
print(whole[0, 0, 0])
"""


@pytest.fixture
def kernels(tmp_path):
    source = Path(keenmeans.__file__).parent
    shutil.copytree(source, tmp_path / "keenmeans", ignore=shutil.ignore_patterns("__pycache__"))
    return tmp_path / "keenmeans" / "kernels"


def run(kernels, **settings):
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    done = subprocess.run(
        [sys.executable, "-c", SCRIPT],
        cwd=kernels.parents[1],
        env=environment | settings,
        capture_output=True,
        text=True,
    )
    assert done.stderr == ""
    return done.stdout.split()


def test_only_the_first_run_compiles_until_any_kernel_file_changes(kernels):
    assert run(kernels) == ["compiling", "2.0"]
    assert run(kernels) == ["2.0"]
    with (kernels / "vectors.py").open("a") as file:
        file.write("# changed\n")
    assert run(kernels) == ["compiling", "2.0"]


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_damaged_cache_is_rebuilt(kernels, suffix):
    run(kernels)
    (path,) = kernels.glob(f"__pycache__/*.{suffix}")
    path.write_bytes(path.read_bytes()[:40])
    assert run(kernels) == ["compiling", "2.0"]
    assert run(kernels) == ["2.0"]


@pytest.mark.skipif(sys.platform != "linux", reason="the user's cache folder is set as on Linux")
def test_a_read_only_install_caches_in_the_users_folder_or_not_at_all(kernels, tmp_path):
    blocked = kernels / "__pycache__"
    blocked.touch()  # a file in the folder's place stops even root
    assert run(kernels, XDG_CACHE_HOME=str(blocked)) == ["compiling", "2.0"]
    assert run(kernels, XDG_CACHE_HOME=str(tmp_path / "cache")) == ["compiling", "2.0"]
    assert run(kernels, XDG_CACHE_HOME=str(tmp_path / "cache")) == ["2.0"]
