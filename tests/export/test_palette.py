import numpy as np
import pytest

from keenmeans.export.palette import COLOURS, colour_of, text_colour_on

# On linear RGB, from Machado, Oliveira and Fernandes (2009).
VISIONS = {
    "normal": np.eye(3),
    "protan": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "deutan": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    "tritan": [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
}
TO_CONES = [[0.4122, 0.5363, 0.0514], [0.2119, 0.6807, 0.1074], [0.0883, 0.2817, 0.6300]]
TO_OKLAB = [[0.2105, 0.7936, -0.0041], [1.9780, -2.4286, 0.4506], [0.0259, 0.7828, -0.8087]]


def linear(colours):
    values = np.array([list(bytes.fromhex(colour[1:])) for colour in colours]).T / 255
    return np.where(values <= 0.04045, values / 12.92, ((values + 0.055) / 1.055) ** 2.4)


@pytest.mark.parametrize("vision", VISIONS)
@pytest.mark.parametrize(("count", "least"), [(2, 0.2), (12, 0.07), (30, 0.05), (40, 0.04)])
def test_colours_stay_apart_from_each_other_and_from_the_paper(vision, count, least):
    """About 0.02 in Oklab is just noticeable."""
    seen = np.clip(VISIONS[vision] @ linear(["#ffffff", *map(colour_of, range(count))]), 0, 1)
    places = (TO_OKLAB @ np.cbrt(TO_CONES @ seen)).T
    distances = np.linalg.norm(places[:, None] - places, axis=2)
    assert distances[np.triu_indices(count + 1, 1)].min() > least


def test_any_number_has_a_colour():
    assert colour_of(10 * len(COLOURS) + 3) == colour_of(3)


def test_text_on_every_colour_meets_the_contrast_that_wcag_asks_for():
    for colour in COLOURS:
        dark, light = sorted([0.2126, 0.7152, 0.0722] @ linear([colour, text_colour_on(colour)]))
        assert (light + 0.05) / (dark + 0.05) >= 4.5
