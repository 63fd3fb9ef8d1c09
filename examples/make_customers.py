"""Write customers.csv: 600 synthetic customers of an imaginary shop. No real person is in it.

python examples/make_customers.py
"""

from pathlib import Path

import numpy as np
import polars as pl

# Four planted groups: how many, then typical orders a year, basket, days idle and discount share.
GROUPS = {
    "regulars": (190, 26, 42, 12, 0.12),
    "big baskets": (90, 7, 190, 40, 0.08),
    "bargain hunters": (170, 11, 36, 35, 0.62),
    "lapsed": (150, 3, 50, 240, 0.20),
}


def make_customers(seed: int = 7) -> pl.DataFrame:
    rng = np.random.default_rng(seed)
    figures = np.array(list(GROUPS.values()))
    typical = rng.permutation(np.repeat(figures[:, 1:], figures[:, 0].astype(int), axis=0))
    orders, basket, idle, discount = typical.T
    rows = len(typical)
    return pl.DataFrame(
        {
            "customer_id": [f"SYNTHETIC-{number:04}" for number in range(1, rows + 1)],
            "region": rng.choice(["North", "East", "South", "West"], rows),
            "orders": 1 + rng.poisson(orders - 1),
            "basket_value": (basket * rng.lognormal(0, 0.25, rows)).round(2),
            "days_idle": (idle * rng.lognormal(0, 0.3, rows)).astype(int),
            "discount_share": rng.beta(20 * discount, 20 * (1 - discount)).round(2),
        }
    )


if __name__ == "__main__":
    make_customers().write_csv(Path(__file__).with_name("customers.csv"))
