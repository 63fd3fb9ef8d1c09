"""The page that steps through k-means: what is kept of each round, and how much of it fits."""

import json
from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from keenmeans.export.page import render
from keenmeans.export.palette import colour_of, text_colour_on
from keenmeans.export.plane import Plane, Window
from keenmeans.segments.watching import Round, Scene, Start, inertia_text

_BYTES_FOR_ROUNDS = 800_000  # The dots and the rest of the page take under 150,000.
_ROUNDS_NEVER_SKIPPED = 10


@dataclass
class Recording:
    """One run as the page shows it: the labels of the sampled rows alone, and flattened centres."""

    plane: Plane
    start: Start
    rounds: list[Round] = field(default_factory=list)

    def add(self, round_: Round) -> None:
        labels = round_.labels[self.plane.sampled].astype(np.uint8)
        centres = self.plane.flatten(round_.centres)
        self.rounds.append(round_._replace(labels=labels, centres=centres))

    def places(self) -> np.ndarray:
        """Everywhere that a centre has been."""
        visited = [round_.centres.reshape(-1, 2) for round_ in self.rounds]
        return np.concatenate([self.plane.flatten(self.start.centres), *visited])


def watch_page(title: str, scene: Scene, recordings: Sequence[Recording]) -> str:
    plane = recordings[0].plane
    window = plane.window(np.concatenate([recording.places() for recording in recordings]))
    played = [[_played(round_, window) for round_ in each.rounds] for each in recordings]
    stride, shown = _rounds_that_fit(played)
    k = len(recordings[0].start.centres)
    data = {
        "dots": window.percent(plane.dots).round(2).tolist(),
        "colours": [colour_of(cluster) for cluster in range(k)],
        "inks": [text_colour_on(colour_of(cluster)) for cluster in range(k)],
        "rise": window.rise if plane.is_faithful else None,
        "runs": [
            {"start": _places(plane.flatten(each.start.centres), window), "rounds": rounds}
            for each, rounds in zip(recordings, shown, strict=True)
        ],
    }
    return render(
        "watch.html",
        title=f"K-means on {title}",
        script="watch.js",
        data=data,
        k=k,
        scene=scene,
        plane=plane,
        window=window,
        axes=plane.axes(window),
        recordings=recordings,
        stride=stride,
        unskipped=_ROUNDS_NEVER_SKIPPED,
    )


def _played(round_: Round, window: Window) -> dict[str, Any]:
    return {
        "number": round_.number,
        "labels": b64encode(round_.labels.tobytes()).decode(),
        "sizes": round_.sizes.tolist(),
        "moved": round_.moved,
        "jumped": round_.jumped,
        "settled": round_.settled,
        "centres": _places(round_.centres, window),
        "inertias": round_.inertias,
        "figures": [inertia_text(inertia) for inertia in round_.inertias],
    }


def _places(centres: np.ndarray, window: Window) -> list[Any]:
    return window.percent(centres).round(3).tolist()


def _rounds_that_fit(runs: list[list[dict[str, Any]]]) -> tuple[int, list[list[dict[str, Any]]]]:
    """The first rounds, every so many after them, and those in which a run ends."""
    always = {*range(_ROUNDS_NEVER_SKIPPED + 1), *map(len, runs)}
    stride = 1
    while True:
        kept = [
            [each for each in run if each["number"] in always or each["number"] % stride == 0]
            for run in runs
        ]
        size = len(json.dumps(kept, separators=(",", ":")))
        if size <= _BYTES_FOR_ROUNDS:
            return stride, kept
        stride = max(stride + 1, stride * size // _BYTES_FOR_ROUNDS)
