"""The output formats, by the name that `-f` takes, which is also the file's extension."""

from collections.abc import Callable

from docanalysis.graph import Document

WRITERS: dict[str, Callable[[Document], bytes]] = {
    "txt": lambda document: document.text.encode(),
    "json": lambda document: f"{document.to_json()}\n".encode(),
}
