import numpy as np
import pytest

from keenmeans.core.seam import NotFiniteError
from keenmeans.core.seeding import draw


@pytest.mark.parametrize("n", [1, 255, 256, 257, 512, 5000])
def test_draws_are_those_of_a_running_total(n):
    rng = np.random.default_rng(n)
    odds = rng.integers(1, 9, n) * (rng.random(n) < 0.3) * (np.arange(n) // 600 % 2 == 0.0)
    odds[n // 20] = 1
    uniforms, running = np.append(rng.random(300), [0, 1 - 2**-53]), odds.cumsum()
    expected = running.searchsorted((1 - uniforms) * running[-1])
    np.testing.assert_array_equal(draw(odds.astype(float), uniforms), expected)


def test_rounding_never_draws_a_position_without_odds():
    rng = np.random.default_rng(0)
    for _ in range(50):
        odds = np.append(rng.lognormal(0, 9, 700) * (rng.random(700) < 0.5), np.zeros(400))
        assert odds[draw(odds, np.array([0, 1e-16, 1 - 2**-53]))].all()


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_odds_that_are_not_finite_are_refused(value):
    with pytest.raises(NotFiniteError):
        draw(np.array([1, value, 1]), np.array([0.5]))
