"""What the first and last characters of some text say of it."""

import re

from docanalysis.graph.spacing import is_ideograph

_NUMBER = r"\.? ?(?:[A-Z]?[.-]?\d|[IVX]+\b)"
_FIGURE = (
    "Fig(?:ure|ura)?|Abb(?:ildung)?|Chart|Graph|Diagram|Plate|Exhibit|Scheme|Map|Gráfico|图表?"
)
TABLE_CAPTION = re.compile(rf"(?i:Tab(?:le|elle|leau|la|ella|ela)?|Cuadro|Quadro|表){_NUMBER}")
CAPTION = re.compile(rf"{TABLE_CAPTION.pattern}|(?i:{_FIGURE}){_NUMBER}")
PAGE_NUMBER = re.compile(r"\W*(?:(?i:page|p\.|seite|第) ?)?(?:\d{1,4}|[ivxlc]{1,6})页?\W*$")
LIST_MARK = re.compile(
    r"(?:[•*☐☑–—-]|\(?(?:\d{1,2}|[a-zA-Z]|[ivx]{2,4})\)|\[\d+\]|(?:\d{1,2}|[a-z])\.)(?: |$)"
    r"|[①-⑩●■◆]|[（(]\d{1,2}[）)](?=[^ -~])|\d{1,2}[、.](?=[^ -~])"
)
_OPENINGS = (
    CAPTION,
    PAGE_NUMBER,
    re.compile(r"(?i:Sources?|Notes?|Quelle|Fuente|Fonte|(?:资料|数据)?来源|注) ?[:.：]|\("),
    LIST_MARK,
    re.compile(
        r"\d+(?:\.\d+)*\.? ?[^\W\d]|[A-Z]\. |[IVX]+\. |第.{1,3}[章节]|[一二三四五六七八九十]+、"
    ),
    re.compile("[a-zà-ÿ]"),
    re.compile(""),
)


def opening(text: str) -> int:
    """The number of the first of `_OPENINGS` that it starts with."""
    return next(number for number, pattern in enumerate(_OPENINGS) if pattern.match(text))


def may_run_on(text: str) -> bool:
    """Whether a line can be the continuation of a sentence. Ideographs have no capitals."""
    return text[0].islower() or is_ideograph(text[0])


def ending(text: str) -> int:
    """0 for a word, 1 for a comma or a hyphen, and 2 for the end of a sentence."""
    last = text.rstrip(")]\"'’”»）》")[-1:]
    return 2 if last in tuple(".!?:。！？：") else int(last in tuple(",;-，；、"))
