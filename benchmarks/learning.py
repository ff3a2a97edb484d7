"""Times learning the detector's class network from tables of random rows, and takes its memory."""

import argparse
import multiprocessing
import resource
import tempfile
import time
from pathlib import Path

import numpy as np

from docanalysis.bayes.hierarchy import Instances
from docanalysis.bayes.tables import ModuleTables
from docanalysis.detection.hierarchy import CLASSES
from docanalysis.store.database import open_database

#: The instances of each level on a page.
PAGE = {"page": 1, "region": 25, "line": 80, "component": 100, "block": 15, "area": 2, "display": 2}
PAGES_AT_ONCE = 200


def fill(location: str, components: int) -> None:
    random, tables = np.random.default_rng(0), ModuleTables(CLASSES)
    with open_database(location).begin() as connection:
        tables.prepare(connection)
        for _ in range(max(1, components // (PAGES_AT_ONCE * PAGE["component"]))):
            rows: dict[str, Instances] = {}
            for level in CLASSES.levels:
                count = PAGES_AT_ONCE * PAGE[level.name]
                classes = random.integers(len(level.classes), size=count)
                names = [name for module in level.modules.values() for name in module]
                owners = (
                    random.integers(rows[level.owner].count, size=count) if level.owner else None
                )
                values = {name: random.normal(classes) for name in names}
                rows[level.name] = Instances(count, values, owners, classes)
            tables.insert(connection, rows)


def learn_and_report(location: str) -> None:
    began = time.perf_counter()
    from docanalysis.bayes.learning import learn  # Loading pgmpy is part of the cost.

    with open_database(location).connect() as connection:
        network = learn(connection, ModuleTables(CLASSES))
    seconds = time.perf_counter() - began
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024  # Linux gives KiB.
    rows = network.modules["component.core"].counts.sum()
    print(f"{rows:>10,} component rows: {seconds:5.1f} s, peak {megabytes:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=int, nargs="*", default=[100_000, 1_000_000, 3_000_000])
    for rows in parser.parse_args().rows:
        with tempfile.TemporaryDirectory() as scratch:
            location = str(Path(scratch, "rows.sqlite"))
            # Each in a process of its own, so that the peak is that of learning alone.
            for job, arguments in ((fill, (location, rows)), (learn_and_report, (location,))):
                process = multiprocessing.get_context("spawn").Process(target=job, args=arguments)
                process.start()
                process.join()
                if process.exitcode:
                    raise SystemExit(process.exitcode)


if __name__ == "__main__":
    main()
