"""Writes people.csv: synthetic body measurements, in centimetres and kilograms."""

from pathlib import Path

import numpy as np
import polars as pl


def make_people(n=500):
    rng = np.random.default_rng(0)
    is_man = rng.random(n) < 0.5
    height = rng.normal(np.where(is_man, 177, 164), 6.5)
    weight = (height / 100) ** 2 * rng.lognormal(np.log(24.5), 0.13, n)
    chest = 96 + 0.72 * (weight - 70) - 0.25 * (height - 170) + 2 * is_man + rng.normal(0, 3, n)
    return pl.DataFrame(
        {
            "person_id": [f"SYNTHETIC-{number:04}" for number in range(1, n + 1)],
            "sex": np.where(is_man, "man", "woman"),
            "height": height.round().astype(int),
            "weight": weight.round(1),
            "chest": chest.round().astype(int),
        }
    )


if __name__ == "__main__":
    make_people().write_csv(Path(__file__).with_name("people.csv"))
