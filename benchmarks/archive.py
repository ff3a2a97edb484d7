"""The figures on batches. docs/figures.md has the methods.

python benchmarks/archive.py rate COUNT JOBS IMAGE...  a batch of copies that differ in a few bytes
python benchmarks/archive.py queries RESULT.json DB    search and status on 100,000 pages
"""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from random import Random

import numpy as np
import psutil
from sqlalchemy import insert, text

from docanalysis.archive.search import index, search
from docanalysis.archive.status import status
from docanalysis.archive.terms import page_terms
from docanalysis.graph import Document
from docanalysis.store.archive_tables import DONE, Graph, InputFile, Reading, Scan
from docanalysis.store.database import open_database

_PAGES, _PAGES_A_FILE = 100_000, 10


def rate(count: str, jobs: str, *images: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        for number in range(int(count)):
            image = Path(images[number % len(images)])
            (path := Path(scratch, f"in/{number // 250}/{number}{image.suffix}")).parent.mkdir(
                parents=True, exist_ok=True
            )
            path.write_bytes(image.read_bytes() + str(number).encode())
        program = Path(sys.executable).with_name("docanalysis")
        command = [str(program), "batch", f"{scratch}/in", "-o", f"{scratch}/out", "--jobs", jobs]
        began, batch, samples = time.monotonic(), psutil.Popen(command), []
        while batch.poll() is None:
            with suppress(psutil.Error):
                memory = sum(own.memory_info().rss for own in [batch, *batch.children()])
                done = sum(1 for _ in Path(scratch, "out").glob("*/*.txt"))
                samples.append((done, memory / 1e6, sum(batch.cpu_times()[:2])))
            with suppress(psutil.TimeoutExpired):
                batch.wait(4)
        seconds = time.monotonic() - began
        done, megabytes, own_seconds = np.array(samples).T
        print(f"{int(count) / seconds:.2f} pages a second, start-up included")
        print(f"bookkeeping: {100 * own_seconds[-1] / seconds / int(jobs):.1f}% of the cores")
        early, late = megabytes[np.searchsorted(done, 200) :][:3], megabytes[-3:]
        print(f"memory: {early.max(initial=0):.0f} MB at page 200, {late.max():.0f} MB at the end")
        began = time.monotonic()
        subprocess.run(command, check=True)
        print(f"again: {time.monotonic() - began:.2f} s")


def queries(result: str, database: str) -> None:
    """Every page has the result's graph, and is indexed by its words and 40 rare ones."""
    [page], random = Document.from_json(Path(result).read_bytes()).pages, Random(0)
    graph, words = page.model_dump_json(), page_terms(page)
    with open_database(database).begin() as connection:
        for scan in range(1, _PAGES // _PAGES_A_FILE + 1):
            ids, name = range(scan * _PAGES_A_FILE, (scan + 1) * _PAGES_A_FILE), f"{scan}.pdf"
            connection.execute(insert(Scan), {"id": scan, "sha256": name, "page_count": len(ids)})
            places = {"path": name.encode(), "output": name.encode(), "name": name}
            connection.execute(
                insert(InputFile), places | {"size": 1, "stamp": "", "scan_id": scan, "written": {}}
            )
            common = {"scan_id": scan, "state": DONE}
            rows = [
                common | {"id": key, "number": key - ids[0] + 1, "confidence": random.random()}
                for key in ids
            ]
            connection.execute(insert(Reading), rows)
            connection.execute(insert(Graph), [{"id": key, "graph": graph} for key in ids])
            for key in ids:
                index(
                    connection,
                    key,
                    " ".join([words, *(f"w{random.randrange(10**6)}" for _ in range(40))]),
                )
        connection.execute(text("ANALYZE"))
    first, second = words.split()[5:7]
    with open_database(database).connect() as connection:
        for query in (
            None,
            first,
            f"{first} {second}",
            f'"{first} {second}"',
            f"{first} w5",
            "nowhere",
        ):
            began = time.monotonic()
            found = search(connection, query, 20) if query else status(connection, 10).review
            print(f"{query or 'status'}: {len(found)} rows in {time.monotonic() - began:.3f} s")


if __name__ == "__main__":
    commands = {command.__name__: command for command in (rate, queries)}
    if len(sys.argv) < 4 or sys.argv[1] not in commands:
        sys.exit(__doc__)
    commands[sys.argv[1]](*sys.argv[2:])  # type: ignore[operator]
