"""The layout graph, as `Document.to_json` gives it, but a page at a time."""

from collections.abc import Iterator
from itertools import chain

from docanalysis.exports.result import File, Result


def write(result: Result) -> Iterator[File]:
    opening = result.header.model_dump_json(exclude={"pages"})[:-1] + ',"pages":['
    pages = ("," * bool(index) + page.model_dump_json() for index, page in enumerate(result.pages))
    yield File("json", chain([opening], pages, ["]}\n"]))
