"""Test ink, from a small stroke font of its own."""

import numpy as np

# Each glyph's strokes, as x y pairs in a unit square with y downward.
_GLYPHS = {
    "1": [".3 0 .3 1"],
    "2": ["0 .25 .08 .07 .3 0 .52 .07 .58 .28 .4 .58 0 1 .65 1"],
    "3": ["0 .1 .28 0 .52 .1 .52 .32 .22 .47 .55 .58 .6 .82 .32 1 0 .92"],
    "4": [".3 0 0 .65 .7 .65", ".5 .2 .5 1"],
    "7": ["0 0 .65 0 .4 .5 .25 1"],
    "x": ["0 .4 .6 1", ".6 .4 0 1"],
    "y": ["0 .4 .3 .95", ".6 .4 .1 1.45"],
    "+": ["0 .6 .6 .6", ".3 .3 .3 .9"],
    "-": ["0 .6 .6 .6"],
    "=": ["0 .48 .65 .48", "0 .75 .65 .75"],
    ".": [".1 1"],
}


def written(text, at=(0, 0), size=1):
    """The strokes of each symbol."""
    return [
        [
            (np.array(stroke.split(), float).reshape(-1, 2) + np.array([number, 0])) * size + at
            for stroke in _GLYPHS[symbol]
        ]
        for number, symbol in enumerate(text)
    ]


def strokes(*parts):
    return [stroke for part in parts for symbol in part for stroke in symbol]


def bar(left, right, y):
    return [[np.array([[left, y], [right, y]], float)]]


def inkml(traces, head="", point="{:.4f} {:.4f}", tail=""):
    body = "".join(
        f'<trace id="{number}">{", ".join(point.format(*p) for p in trace)}</trace>'
        for number, trace in enumerate(traces)
    )
    return f'<ink xmlns="http://www.w3.org/2003/InkML">{head}{body}{tail}</ink>'.encode()


def labelled_inkml(text):
    """As CROHME labels a flat formula: LaTeX, MathML, and each symbol's traces."""
    symbols, numbers = written(text), iter(range(1000))
    maths = "".join(f'<mi xml:id="s{n}">{symbol}</mi>' for n, symbol in enumerate(text))
    groups = "".join(
        f'<traceGroup><annotation type="truth">{symbol}</annotation>'
        + "".join(f'<traceView traceDataRef="{next(numbers)}"/>' for _ in own)
        + f'<annotationXML href="s{n}"/></traceGroup>'
        for n, (symbol, own) in enumerate(zip(text, symbols, strict=True))
    )
    head = f'<annotation type="truth">${text}$</annotation>'
    head += f"<annotationXML><math><mrow>{maths}</mrow></math></annotationXML>"
    return inkml(strokes(symbols), head, tail=f"<traceGroup>{groups}</traceGroup>")
