"""XML and HTML, built as trees so that text can only ever be text."""

import re
from collections.abc import Iterable
from typing import Literal
from xml.etree.ElementTree import Element, SubElement, tostring

DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'
#: XML cannot hold these, even escaped. File names can.
_FORBIDDEN = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def add(
    parent: Element | None, tag: str, text: str | None = None, /, **attributes: object
) -> Element:
    """Attributes that are None are left out. In a name, `_` stands for `-`, or last for nothing."""
    known = {
        name.rstrip("_").replace("_", "-") if name.islower() else name: str(value)
        for name, value in attributes.items()
        if value is not None
    }
    element = Element(tag, known) if parent is None else SubElement(parent, tag, known)
    element.text = text
    return element


def serialised(element: Element, method: Literal["xml", "html"] = "xml") -> str:
    return _FORBIDDEN.sub("\ufffd", tostring(element, "unicode", method)) + "\n"


def opened(element: Element, method: Literal["xml", "html"] = "xml") -> tuple[str, str]:
    """What comes before and after more children of its last, innermost element."""
    innermost = element
    while len(innermost) and not innermost[-1].text:
        innermost = innermost[-1]
    add(innermost, "more")
    before, _, after = re.split("(<more ?/?>(?:</more>)?)", serialised(element, method))
    return before + "\n", after


def points(pairs: Iterable[tuple[float, float]]) -> str:
    return " ".join(f"{x},{y}" for x, y in pairs)
