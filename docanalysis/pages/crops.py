"""The part of a scan that a node covers."""

from PIL import Image

from docanalysis.graph import Node, Page
from docanalysis.pages.sources import Input, open_source


def crop(given: Input, page: Page, node: Node, *, password: str | None = None) -> Image.Image:
    """Upright, and in colour if the scan is. `given` is what `page` was read from."""
    with open_source(given, password) as source:
        return cut_out(source.picture(page.number - 1), page, node)


def cut_out(image: Image.Image, page: Page, node: Node) -> Image.Image:
    x0, y0, x1, y1 = node.box
    return image.crop((x0, y0, max(x1, x0 + 1), max(y1, y0 + 1))).rotate(page.rotation, expand=True)
