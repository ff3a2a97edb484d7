"""Draws how runs' figures went."""

import io
import warnings
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure

from docanalysis.errors import DatabaseError
from docanalysis.files import write_atomically
from docanalysis.store.tables import Run

_ACROSS = 3


def plot_curves(runs: Sequence[Run], path: Path) -> None:
    """A panel for each figure, with a line for each run."""
    panels: dict[str, dict[int, list[tuple[int, float]]]] = defaultdict(lambda: defaultdict(list))
    for run in runs:
        for point in run.curve or ():
            for name, value in point["figures"].items():
                panels[name][run.id].append((point["step"], value))
    if not panels:
        raise DatabaseError("none of these runs has a curve")
    rows, columns = -(-len(panels) // _ACROSS), min(len(panels), _ACROSS)
    colours = {run.id: f"C{number}" for number, run in enumerate(runs)}
    # A set's name is no mathematics, and may have letters that the font lacks.
    settings: Any = {"text.parse_math": False, "svg.fonttype": "none"}
    with rc_context(settings), warnings.catch_warnings(action="ignore"):
        figure = Figure((4.5 * columns, 3.2 * rows), layout="constrained")
        for number, (name, lines) in enumerate(panels.items(), 1):
            axes = figure.add_subplot(rows, columns, number, title=name, xlabel="step")
            for run_id, points in lines.items():
                axes.plot(
                    *zip(*points, strict=True), ".-", c=colours[run_id], label=f"run {run_id}"
                )
            axes.legend()
        figure.savefig(data := io.BytesIO(), format=path.suffix[1:].lower())
    write_atomically(path, data.getvalue())
