"""Our kinds of region, by the names that PAGE, ALTO, SegmOnto and layout sets have for them."""

import re

from docanalysis.graph import RegionKind

#: In small letters and nothing else. Those under None are known, and are none of ours.
_NAMES: dict[RegionKind | None, str] = {
    "text": "text paragraph plaintext body main mainzone textblock abstract",
    "title": "title heading headline subheading subtitle sectionheader mainzonehead",
    "list": "list listitem listlabel tocentry mainzonelist mainzoneitem",
    "caption": "caption figurecaption tablecaption graphiczonehead tablezonehead credit",
    "note": "note footnote footnotecontinued endnote marginalia margintextzone tablefootnote",
    "header": "header pageheader runningtitle runningtitlezone",
    "footer": "footer pagefooter catchword signaturemark quiremarkszone",
    "page_number": "pagenumber numbering numberingzone",
    "table": "table tablezone",
    "figure": "figure image picture photo illustration graphic graphiczone figurezone chart map"
    " chem music musiczone logo decoration",
    "formula": "formula maths math equation isolateformula",
    "diagram": "diagram linedrawing flowchart",
    None: "separator noise stamp stampzone seal sealzone damagezone digitizationartefactzone"
    " dropcapital dropcapitalzone handwrittenannotation signature punchhole frame",
}
KINDS = {name: kind for kind, names in _NAMES.items() for name in names.split()}
#: What lies inside one of these is a part of it, and no region of its own.
WHOLES = "table", "figure", "diagram", "formula"


def known_name(*labels: str | None) -> str | None:
    """The first that `KINDS` has. A SegmOnto label falls back on its type, without its subtype."""
    spellings = (
        own for label in filter(None, labels) for own in (label, *re.split("[:-]", label)[:1])
    )
    keys = (re.sub("[^a-z]", "", spelling.lower()) for spelling in spellings)
    return next((key for key in keys if key in KINDS), None)


def kind_of(*labels: str | None) -> RegionKind | None:
    return KINDS.get(known_name(*labels) or "")
