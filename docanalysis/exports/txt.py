"""The text, with a form feed between pages."""

from collections.abc import Iterator

from docanalysis.exports.result import File, Result


def write(result: Result) -> Iterator[File]:
    yield File("txt", ("\f" * bool(index) + page.text for index, page in enumerate(result.pages)))
