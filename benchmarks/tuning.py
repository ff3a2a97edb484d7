"""What 200 lines and five minutes do for a collection that the shipped CRNN has not seen.

python benchmarks/tuning.py COLLECTION OTHER    two folders with `train` and `dev`, to import

The lines are drawn at random from COLLECTION's `train`. Both folders' `dev` is then measured.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from random import Random

from sqlalchemy import select, update

from docanalysis.store.database import open_database
from docanalysis.store.tables import LabelledLine

_LINES, _MINUTES = 200, 4.7


def main(collection: Path, other: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        program = Path(sys.executable).with_name("docanalysis")

        def run(*arguments: object) -> str:
            command = [str(program), *map(str, arguments), "--db", f"{scratch}/db.sqlite"]
            return subprocess.run(command, stdout=subprocess.PIPE, text=True).stdout

        run("dataset", "import", collection)
        line = LabelledLine
        with open_database(f"{scratch}/db.sqlite").begin() as connection:
            # FUNSD's mark for what its transcribers could not read.
            connection.execute(update(line).where(line.text.contains("<unk>")).values(split="test"))
            ids = connection.scalars(
                select(line.id).filter_by(split="train").order_by(line.id)
            ).all()
            unused = line.split == "train", line.id.not_in(Random(0).sample(ids, _LINES))
            connection.execute(update(line).where(*unused).values(split="test"))
        began = time.monotonic()
        run("train", "text", "--from", "text", "-o", scratch, "--minutes", _MINUTES)
        print(f"training took {time.monotonic() - began:.0f} s")
        run("dataset", "import", other / "dev", "--name", other.name)
        found = json.loads(run("evaluate", "--models", scratch, "--split", "dev", "--json"))
    for name, own in found.items():
        for figure, sides in own["figures"].items():
            print(f"{name}, {figure}: {sides['shipped']:.2f} to {sides['yours']:.2f}")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:]))
