"""Runs docanalysis and Tesseract over the same pages, each on one thread, and compares them.

PAGES holds <set>/<split>/<name>.json beside the images, as `docanalysis dataset import` takes
them. Each engine starts once for each set and language, so its start-up is counted.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

TESSERACT_LANGUAGES = {"en": "eng", "fr": "fra", "de": "deu", "es": "spa", "it": "ita", "pt": "por"}


@dataclass
class Cost:
    pages: int = 0
    cpu_seconds: float = 0
    megabytes: float = 0

    def add(self, other: "Cost") -> None:
        self.pages += other.pages
        self.cpu_seconds += other.cpu_seconds
        self.megabytes = max(self.megabytes, other.megabytes)


def measure(command: list[str | Path], pages: int) -> Cost:
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(command, stderr=log, env=os.environ | {"OMP_THREAD_LIMIT": "1"})
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            log.seek(0)
            sys.exit(log.read().decode(errors="replace"))
    return Cost(pages, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)  # Linux gives KiB.


def run_docanalysis(images: list[Path], language: str, results: Path) -> Cost:
    program = Path(sys.executable).with_name("docanalysis")
    return measure([program, "analyze", "--jobs", "1", "-o", results, *images], len(images))


def run_tesseract(images: list[Path], language: str, results: Path) -> Cost:
    listing, output = results / "listing", results / "all"
    listing.write_text("\n".join(map(str, images)))
    cost = measure(["tesseract", listing, output, "-l", TESSERACT_LANGUAGES[language]], len(images))
    pages = output.with_suffix(".txt").read_bytes().split(b"\f")
    for image, text in zip(images, pages, strict=False):
        (results / f"{image.name}.txt").write_bytes(text)
    return cost


ENGINES = {"docanalysis": run_docanalysis, "tesseract": run_tesseract}


def batches(folder: Path, split: str, sets: list[str]) -> dict[tuple[str, str], list[Path]]:
    """Images, by set and language."""
    found = defaultdict(list)
    for name in sets or sorted(path.name for path in folder.iterdir()):
        for path in sorted((folder / name / split).glob("*.json")):
            page = json.loads(path.read_bytes())
            if page["language"] in TESSERACT_LANGUAGES:
                found[name, page["language"]].append(path.parent / page["image"])
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", type=Path, metavar="PAGES")
    parser.add_argument("--split", default="dev")
    parser.add_argument("--sets", nargs="+", default=[])
    parser.add_argument("--scorer", help="a program run as SCORER PAGES RESULTS --split SPLIT")
    options = parser.parse_args()
    if not (work := batches(options.pages, options.split, options.sets)):
        parser.error(f"no pages in {options.pages}/*/{options.split}")

    costs: dict[str, dict[str, Cost]] = defaultdict(lambda: defaultdict(Cost))
    totals: dict[str, Cost] = defaultdict(Cost)
    with tempfile.TemporaryDirectory() as scratch:
        for (name, language), images in work.items():
            for engine, run in ENGINES.items():
                (results := Path(scratch, engine, name)).mkdir(parents=True, exist_ok=True)
                cost = run(images, language, results)
                costs[name][engine].add(cost)
                totals[engine].add(cost)
        print(
            f"{'set':12} pages   CPU s a page: ours  Tesseract  speed-up   peak MB: ours  Tesseract"
        )
        for name, row in [*costs.items(), ("all", totals)]:
            ours, theirs = (row[engine] for engine in ENGINES)
            print(
                f"{name:12} {ours.pages:5} {ours.cpu_seconds / ours.pages:20.3f}"
                f" {theirs.cpu_seconds / theirs.pages:10.3f}"
                f" {theirs.cpu_seconds / ours.cpu_seconds:9.1f}"
                f" {ours.megabytes:15.0f} {theirs.megabytes:10.0f}"
            )
        for engine in ENGINES if options.scorer else ():
            print(f"\n{engine}", flush=True)
            command = [
                options.scorer,
                options.pages,
                Path(scratch, engine),
                "--split",
                options.split,
            ]
            subprocess.run(command, check=True)


if __name__ == "__main__":
    main()
