"""The label that an InkML file carries, with each token's traces where the file links them."""

from dataclasses import replace
from xml.etree.ElementTree import Element

from docanalysis.errors import InputError
from docanalysis.formulas.parsing import canonical_token, checked, parse_latex, with_script
from docanalysis.formulas.symbols import FRACTION, ROOT, SQUARE_ROOT
from docanalysis.formulas.tree import Atom, Row, placed_tokens, row_of, tokens_of, without_fonts
from docanalysis.ink.inkml import XML_ID

#: CROHME's symbol labels do not tell these apart, but its LaTeX does.
_LOW = {r"\cdot": ".", r"\cdots": r"\ldots"}
_ELLIPSES = r"\cdots", r"\ldots"
_SCRIPTS = {
    "msub": ["below"],
    "munder": ["below"],
    "msup": ["above"],
    "mover": ["above"],
    "msubsup": ["below", "above"],
    "munderover": ["below", "above"],
}


def annotation(root: Element, *kinds: str) -> str:
    found = (root.findtext(f"annotation[@type='{kind}']") for kind in kinds)
    return next(filter(None, found), "").strip()


def ink_truth(root: Element) -> Row:
    """Each atom's `place` is a list of trace ids, or None."""
    latex = annotation(root, "normalizedLabel", "truth", "label")
    symbols = {
        link.get("href", "").lstrip("#"): (
            canonical_token(annotation(group, "truth")),
            [view.get("traceDataRef", "").lstrip("#") for view in group.findall("traceView")],
        )
        for group in root.iter("traceGroup")
        for link in group.findall("annotationXML")
    }
    try:
        linked = checked(_row(root.findall("annotationXML/math/*"), symbols))
    except (InputError, KeyError, ValueError, RecursionError):
        linked = ()
    try:
        written = without_fonts(parse_latex(latex))
    except InputError:
        if not linked:
            raise
        return linked
    return _with_places(written, linked)


def _with_places(written: Row, linked: Row) -> Row:
    """The LaTeX is the label. The MathML lends it places, if it says the same."""
    places, rest = [], list(placed_tokens(linked))
    for token in tokens_of(written):
        count = 3 if token in _ELLIPSES and [t for t, _ in rest[:3]] == ["."] * 3 else 1
        taken, rest = rest[:count], rest[count:]
        if not taken or (count == 1 and taken[0][0] not in (token, _LOW.get(token))):
            return written
        places.append([trace for _, traces in taken for trace in traces or ()] or None)
    return written if rest else row_of(zip(tokens_of(written), places, strict=True))


def _row(elements: list[Element], symbols: dict[str, tuple[str, list[str]]]) -> Row:
    row: list[Atom] = []
    for element in elements:
        parts = [_row([child], symbols) for child in element]
        name = element.get(XML_ID, "")
        if element.tag in _SCRIPTS:
            scripts = dict(zip(_SCRIPTS[element.tag], parts[1:], strict=True))
            row = with_script([*row, *parts[0]], **scripts)
        elif element.tag in ("mrow", "mstyle"):
            row += sum(parts, ())
        else:
            token, traces = symbols[name]
            atom = {
                "mfrac": Atom(FRACTION, tuple(parts)),
                "msqrt": Atom(SQUARE_ROOT, (sum(parts, ()),)),
                "mroot": Atom(ROOT, tuple(parts[::-1])),
            }.get(element.tag, Atom(token))
            if element.tag in ("mfrac", "mroot") and len(parts) != 2:
                raise ValueError
            atom = replace(atom, place=traces)
            primes = token == r"\prime" and row and row[-1].token != token
            row = with_script(row, above=(atom,)) if primes else [*row, atom]
    return tuple(row)
