"""Each training run's row in the table `runs`."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from sqlalchemy import Engine, select
from sqlalchemy.orm import Session

from docanalysis.store.tables import Run

#: Smaller changes of a figure are taken for chance: in points, and as a share of it.
_NOISE, _NOISE_SHARE = 0.2, 0.05
#: Points. The parent was trained on the lines that it carries, so any tuning costs a little there.
_REHEARSAL_SLACK = 1


def is_worse(before: float, after: float, *, errors: bool) -> bool:
    """Of two figures in %. `errors` says that less is better."""
    before, after = (before, after) if errors else (100 - before, 100 - after)
    return after - before > max(_NOISE, _NOISE_SHARE * before)


class Record:
    def __init__(self, session: Session, run: Run, report: Callable[[str], None]) -> None:
        self._session, self._run, self._report = session, run, report
        self.number = run.id
        self.figures: dict[str, float] = {}
        self.sha256: str | None = None
        #: Figures that the run made worse, each with its value before and after. None if unknown.
        self.worse: dict[str, list[float]] | None = None

    def add_point(self, step: int, steps: int, seconds: float, figures: dict[str, float]) -> None:
        point = {"step": step, "seconds": round(seconds, 1), "figures": figures}
        points: dict[Any, Any] = {own["step"]: own for own in [*(self._run.curve or []), point]}
        self._run.curve = [points[own] for own in sorted(points)]
        self._session.commit()
        shown = ", ".join(f"{name} {value:.3f}" for name, value in figures.items())
        self._report(f"step {step} of {steps}, {seconds / 60:.1f} min: {shown}")

    def compare(self, before: dict[str, float], *, errors: bool) -> None:
        pairs = {
            name: [before[name], self.figures[name]] for name in before if name in self.figures
        }
        worse = {
            name: [was, now]
            for name, (was, now) in pairs.items()
            if is_worse(was + _REHEARSAL_SLACK * (name == "rehearsal"), now, errors=errors)
        }
        self.worse = worse if pairs else None


@contextmanager
def recorded(
    engine: Engine, model: str, folder: Path, origin: dict[str, Any], report: Callable[[str], None]
) -> Iterator[Record]:
    """A run that is killed keeps its row, without figures, and the same command goes on in it."""
    began, place = time.monotonic(), str(folder.resolve())
    with Session(engine, expire_on_commit=False) as session:
        run = session.scalar(select(Run).filter_by(folder=place).order_by(Run.id.desc()).limit(1))
        if not run or run.figures or any(getattr(run, name) != origin[name] for name in origin):
            started = datetime.now(UTC).replace(tzinfo=None)
            session.add(run := Run(model=model, folder=place, started=started, **origin))
        session.commit()
        earlier = run.curve[-1]["seconds"] if run.curve else 0
        yield (record := Record(session, run, report))
        run.seconds = earlier + time.monotonic() - began
        run.figures, run.sha256, run.worse = record.figures, record.sha256, record.worse
        session.commit()
