"""The figures on batches. docs/figures.md has the methods.

python benchmarks/archive.py rate COUNT JOBS IMAGE...  a batch of copies that differ in a few bytes
python benchmarks/archive.py queries IMAGE DB          search, status and review on 100,000 pages
"""

import json
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from itertools import product
from pathlib import Path
from random import Random
from urllib.parse import quote
from urllib.request import ProxyHandler, Request, build_opener

import numpy as np
import psutil
from PIL import Image
from sqlalchemy import insert, text

import docanalysis
from docanalysis.archive.folders import stamp_of
from docanalysis.archive.search import index, search
from docanalysis.archive.status import status
from docanalysis.archive.stored_page import StoredPage
from docanalysis.store.archive_tables import DONE, Doubt, Graph, InputFile, Reading, Scan
from docanalysis.store.database import open_database

_PAGES, _PAGES_A_FILE = 100_000, 10
_PROGRAM = Path(sys.executable).with_name("docanalysis")


def rate(count: str, jobs: str, *images: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        for number in range(int(count)):
            image = Path(images[number % len(images)])
            (path := Path(scratch, f"in/{number // 250}/{number}{image.suffix}")).parent.mkdir(
                parents=True, exist_ok=True
            )
            path.write_bytes(image.read_bytes() + str(number).encode())
        command = [str(_PROGRAM), "batch", f"{scratch}/in", "-o", f"{scratch}/out", "--jobs", jobs]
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


def queries(image: str, database: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        first, second = _fill(Image.open(image), database, Path(scratch))
        wanted = first, f"{first} {second}", f'"{first} {second}"', f"{first} w5", "nowhere"
        with open_database(database).connect() as connection:
            for query in (None, *wanted):
                began = time.monotonic()
                found = search(connection, query, 20) if query else status(connection, 10).review
                print(f"{query or 'status'}: {len(found)} rows in {time.monotonic() - began:.3f} s")
        _review(database, wanted)


def _fill(image: Image.Image, database: str, folder: Path) -> list[str]:
    """Every page is the image, indexed by its words and 40 rare ones. Gives two of its words."""
    image.save(
        book := folder / "book.tif", save_all=True, append_images=[image] * (_PAGES_A_FILE - 1)
    )
    stored, random = StoredPage.of(docanalysis.analyze(image).pages[0]), Random(0)
    with open_database(database).begin() as connection:
        for scan in range(1, _PAGES // _PAGES_A_FILE + 1):
            ids, name = range(scan * _PAGES_A_FILE, (scan + 1) * _PAGES_A_FILE), f"{scan}.tif"
            (path := folder / str(scan // 250) / name).parent.mkdir(exist_ok=True)
            path.symlink_to(book)
            connection.execute(insert(Scan), {"id": scan, "sha256": name, "page_count": len(ids)})
            file = {"path": bytes(path), "output": bytes(path), "name": name, "size": 1}
            file |= {"stamp": stamp_of(path.stat()), "scan_id": scan, "written": {}}
            connection.execute(insert(InputFile), file)
            common = {"scan_id": scan, "state": DONE}
            rows = [
                common | {"id": key, "number": key - ids[0] + 1, "confidence": random.random()}
                for key in ids
            ]
            connection.execute(insert(Reading), rows)
            connection.execute(insert(Graph), [{"id": key, "graph": stored.graph} for key in ids])
            doubts = [
                {"reading_id": key, "node": node, "confidence": random.random()}
                for key, node in product(ids, stored.doubts)
            ]
            connection.execute(insert(Doubt), doubts)
            for key in ids:
                rare = (f"w{random.randrange(10**6)}" for _ in range(40))
                index(connection, key, " ".join([stored.terms, *rare]))
        connection.execute(text("ANALYZE"))
    return stored.terms.split()[5:7]


def _review(database: str, searches: Sequence[str]) -> None:
    command = [str(_PROGRAM), "review", "--db", database, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        assert server.stderr is not None
        address, times = server.stderr.readline().split()[1], defaultdict(list)

        def ask(kind: str, path: str, change: object = None) -> bytes:
            body = json.dumps(change).encode() if change else None
            headers, method = {"Content-Type": "application/json"}, "PUT" if change else "GET"
            request, began = Request(address + path, body, headers, method=method), time.monotonic()
            with build_opener(ProxyHandler({})).open(request) as answer:
                data: bytes = answer.read()
            times[kind].append(1000 * (time.monotonic() - began))
            return data

        try:
            ask("start-up", "")
            rank = [-1, 0]
            for _ in range(4):
                listed = ask("queue", "api/queue?confidence={}&after={}".format(*rank))
                for item in json.loads(listed)["items"]:
                    page, node, rank = item["page"], item["node"], item["rank"]
                    ask("line image", f"images/{page}/{node}")
                    ask("page image", f"images/{page}")
                    ask("whole page", f"api/pages/{page}")
                    change = {"field": item["field"], "value": "corrected", "box": item["box"]}
                    ask("saving", f"api/pages/{page}/{node}", change)
            for query in searches:
                ask("search", f"api/search?q={quote(query)}")
        finally:
            server.terminate()
    for kind, own in times.items():
        print(f"review, {kind}: median {np.median(own):.0f} ms, at most {max(own):.0f} ms")


if __name__ == "__main__":
    commands = {command.__name__: command for command in (rate, queries)}
    if len(sys.argv) < 4 or sys.argv[1] not in commands:
        sys.exit(__doc__)
    commands[sys.argv[1]](*sys.argv[2:])  # type: ignore[operator]
