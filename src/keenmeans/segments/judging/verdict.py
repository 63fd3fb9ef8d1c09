"""The verdict on a segmentation's structure, in plain words."""

from typing import Literal

Structure = Literal["natural", "reproducible", "practical", "too-few-rows"]

# A heading, and what it means for someone who will act on the segments.
VERDICTS: dict[Structure, tuple[str, str]] = {
    "natural": (
        "Natural groups",
        "There are real gaps between these segments, and they are found again in resampled data.",
    ),
    "reproducible": (
        "Reproducible segments",
        "These segments are found again in resampled data, but some shade into each other with no "
        "gap, so customers near a border could go either way.",
    ),
    "practical": (
        "A convenient cut",
        "These are not groups that the data insists on. Like clothing sizes they are useful for "
        "targeting, but another sample could be cut in other places.",
    ),
    "too-few-rows": (
        "Too few rows to judge",
        "The segments describe these rows, but there are too few to tell whether they would hold "
        "for other customers.",
    ),
}
