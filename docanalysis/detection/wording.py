"""What the first and last characters of some text say of it."""

import re

_NUMBER = r"\.? ?(?:[A-Z]?[.-]?\d|[IVX]+\b)"
_FIGURE = "Fig(?:ure|ura)?|Abb(?:ildung)?|Chart|Graph|Diagram|Plate|Exhibit|Scheme|Map|Gráfico"
TABLE_CAPTION = re.compile(rf"(?i:Tab(?:le|elle|leau|la|ella|ela)?|Cuadro|Quadro){_NUMBER}")
CAPTION = re.compile(rf"{TABLE_CAPTION.pattern}|(?i:{_FIGURE}){_NUMBER}")
PAGE_NUMBER = re.compile(r"\W*(?:(?i:page|p\.|seite) ?)?(?:\d{1,4}|[ivxlc]{1,6})\W*$")
LIST_MARK = re.compile(
    r"(?:[•*☐☑–—-]|\(?(?:\d{1,2}|[a-zA-Z]|[ivx]{2,4})\)|\[\d+\]|(?:\d{1,2}|[a-z])\.)(?: |$)"
)
_OPENINGS = (
    CAPTION,
    PAGE_NUMBER,
    re.compile(r"(?i:Sources?|Notes?|Quelle|Fuente|Fonte) ?[:.]|\("),
    LIST_MARK,
    re.compile(r"\d+(?:\.\d+)*\.? ?[^\W\d]|[A-Z]\. |[IVX]+\. "),
    re.compile("[a-zà-ÿ]"),
    re.compile(""),
)


def opening(text: str) -> int:
    """The number of the first of `_OPENINGS` that it starts with."""
    return next(number for number, pattern in enumerate(_OPENINGS) if pattern.match(text))


def ending(text: str) -> int:
    """0 for a word, 1 for a comma or a hyphen, and 2 for the end of a sentence."""
    last = text.rstrip(")]\"'’”»")[-1:]
    return 2 if last in tuple(".!?:") else int(last in tuple(",;-"))
