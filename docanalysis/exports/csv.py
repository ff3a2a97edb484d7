"""One file for each table, which a spreadsheet opens."""

import csv
import io
import re
from collections.abc import Iterator

from docanalysis.exports.result import File, Result

#: What a spreadsheet would run as a formula. A signed number is safe.
_FORMULA = re.compile(r"\s*[=+@-](?![\d.,]*%?$)|\s*[=@]")


def write(result: Result) -> Iterator[File]:
    tables = [
        (page.number, page.rows(table)) for page in result.pages for table in page.select("table")
    ]
    tables = [(page, rows) for page, rows in tables if rows]
    for number, (page, rows) in enumerate(tables, 1):
        safe = [["'" * bool(_FORMULA.match(cell)) + cell for cell in row] for row in rows]
        csv.writer(text := io.StringIO()).writerows(safe)
        # Without a byte-order mark, Excel takes UTF-8 for a local encoding.
        yield File(f"{number:04}." * (len(tables) > 1) + "csv", ["\ufeff", text.getvalue()], page)
