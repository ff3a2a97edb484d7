"""A formula as Presentation MathML."""

from xml.etree.ElementTree import Element, tostring

from docanalysis.formulas import symbols
from docanalysis.formulas.tree import Atom, Row
from docanalysis.formulas.writing import array_cells, bracket_pairs, is_tall

_NAMESPACE = "http://www.w3.org/1998/Math/MathML"
#: Their scripts stand under and over them.
_WITH_LIMITS = {*symbols.LARGE_OPERATORS, r"\lim", r"\max", r"\min", r"\sup", r"\inf"} - {
    r"\int",
    r"\oint",
}


def to_mathml(row: Row) -> str:
    return tostring(_tag("math", _row(row), xmlns=_NAMESPACE), encoding="unicode")


def _tag(name: str, *parts: Element, text: str | None = None, **attributes: str) -> Element:
    element = Element(name, attributes)
    element.text = text
    element.extend(parts)
    return element


def _row(row: Row) -> Element:
    stretched = {
        end for pair in bracket_pairs(row) if is_tall(row[pair[0] : pair[1]]) for end in pair
    }
    stretched |= {index for index, atom in enumerate(row[1:]) if atom.token in symbols.ARRAYS}
    parts: list[Element] = []
    for index, atom in enumerate(row):
        nucleus = _nucleus(atom, stretchy=index in stretched)
        point = atom.token == "." and row[index + 1 :] and row[index + 1].token.isdigit()
        if parts and parts[-1].tag == "mn" and (nucleus.tag == "mn" or point):
            nucleus = _tag("mn", text=f"{parts.pop().text}{atom.token}")
        parts.append(_scripted(nucleus, atom))
    return parts[0] if len(parts) == 1 else _tag("mrow", *parts)


def _scripted(nucleus: Element, atom: Atom) -> Element:
    scripts = [_row(script) for script in (atom.below, atom.above) if script]
    if not scripts:
        return nucleus
    below, above = ("under", "over") if atom.token in _WITH_LIMITS else ("sub", "sup")
    return _tag(f"m{below * bool(atom.below)}{above * bool(atom.above)}", nucleus, *scripts)


def _nucleus(atom: Atom, *, stretchy: bool) -> Element:
    token = atom.token
    if token in symbols.FONTS:
        letters = "".join(letter.token for letter in atom.arguments[0])
        return _tag("mi", text=letters, mathvariant=symbols.FONTS[token])
    if token in symbols.ARRAYS:
        lines = [
            _tag("mtr", *(_tag("mtd", _row(cell)) for cell in line))
            for line in array_cells(atom.arguments[0])
        ]
        alignment = "left" if symbols.ARRAYS[token] == "l" else "center"
        return _tag("mtable", *lines, columnalign=alignment)
    if atom.arguments:
        return _construction(token, [_row(argument) for argument in atom.arguments])
    if not token:
        return _tag("mrow")
    text = symbols.SYMBOLS[token]
    if token in symbols.IDENTIFIERS or token in symbols.FUNCTIONS:
        return _tag("mi", text=text)
    if token in symbols.BRACKETS or token in symbols.BRACKETS.values():
        return _tag("mo", text=text, stretchy=str(stretchy).lower())
    return _tag("mn" if token in symbols.DIGITS else "mo", text=text)


def _construction(token: str, parts: list[Element]) -> Element:
    if token == r"\underline":
        return _tag("munder", *parts, _tag("mo", text=symbols.ACCENTS[token]), accentunder="true")
    if token in symbols.ACCENTS:
        return _tag("mover", *parts, _tag("mo", text=symbols.ACCENTS[token]), accent="true")
    if token == r"\binom":
        stack = _tag("mfrac", *parts, linethickness="0")
        return _tag("mrow", _tag("mo", text="("), stack, _tag("mo", text=")"))
    if token in (symbols.ROOT, r"\stackrel"):
        return _tag("mroot" if token == symbols.ROOT else "mover", *reversed(parts))
    return _tag("mfrac" if token == symbols.FRACTION else "msqrt", *parts)
