"""Time `keenmeans segment --memory` on ten times the rows, beside one tenth of them in memory.

    python benchmarks/streaming.py [--rows 6000000] [--memory 1GB] [--keep FOLDER]

It writes ten Parquet files of `--rows` each, and needs about 6 GB of disk.
"""

import argparse
import tempfile
from pathlib import Path

from processes import KEENMEANS, compare, write_customers


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--rows", type=int, default=6_000_000)
    parser.add_argument("--memory", default="1GB")
    parser.add_argument("-k", type=int, default=8)
    parser.add_argument("--repeats", type=int, default=1)
    parser.add_argument("--keep", type=Path, help="a folder in which the table is kept or found")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch, "parts")
        folder.mkdir(exist_ok=True)
        for number in range(10):
            if not (path := folder / f"{number}.parquet").exists():
                write_customers(path, options.rows, seed=number)
        command = [*KEENMEANS, "segment", "-k", options.k, "--overwrite", "--out"]
        sides = {
            "in parts": [*command, Path(scratch, "all"), folder, "--memory", options.memory],
            "a tenth in memory": [*command, Path(scratch, "tenth"), folder / "0.parquet"],
        }
        compare(sides, options.repeats)


if __name__ == "__main__":
    main()
