"""InkML as devices write it."""

import numpy as np
import pytest
from handwriting import inkml, strokes, written
from hypothesis import given
from hypothesis import strategies as st

import docanalysis
from docanalysis import InputError
from docanalysis.ink.inkml import MOST_POINTS, ink_bytes, parse_inkml, read_traces

TRACES = [(100 * stroke).round() for stroke in strokes(written("4.7+x"))]


def channels(*names):
    return f"<traceFormat>{''.join(f'<channel {name}/>' for name in names)}</traceFormat>"


def coded(order):
    def trace(points):
        steps = [points[:1], np.diff(points, axis=0)[: 1 if order == 2 else None]]
        steps += [np.diff(points, 2, axis=0)] * (order == 2)
        return ",".join(
            f"{mark * (not n)}{x:.0f} {mark * (not n)}{y:.0f}".replace(" -", "-")
            for mark, part in zip(["", "'", '"'], steps, strict=False)
            for n, (x, y) in enumerate(part)
        )

    return f"<ink>{''.join(f'<trace>{trace(points)}</trace>' for points in TRACES)}</ink>".encode()


DIALECTS = {
    "plain": inkml(TRACES),
    "time and pressure": inkml(
        TRACES, channels('name="T"', 'name="Y"', 'name="F"', 'name="X"'), "17 {1} 0.5 {0}"
    ),
    "MathWriting": inkml(
        TRACES,
        '<annotation type="normalizedLabel">y</annotation>'
        + channels('name="X"', 'name="Y"', 'name="T" units="ms"'),
        "{} {} 12.0",
    ),
    "units": inkml(
        [trace / (10, 1) for trace in TRACES],
        channels('name="X" units="cm"', 'name="Y" units="mm"'),
    ),
    "y upward": inkml(
        [trace * (1, -1) for trace in TRACES], channels('name="X"', 'name="Y" orientation="-ve"')
    ),
    "first differences": coded(1),
    "second differences": coded(2),
    "UTF-16": ('<?xml version="1.0" encoding="UTF-16"?>\r\n' + inkml(TRACES).decode()).encode(
        "utf-16"
    ),
    "hovering": inkml(TRACES, tail='<trace type="penUp">0 0, 900 900</trace><trace/>'),
}


@pytest.mark.parametrize("dialect", DIALECTS)
def test_dialects_give_the_same_strokes(dialect):
    traces = read_traces(parse_inkml(ink_bytes(DIALECTS[dialect])))
    for read, expected in zip(traces.values(), TRACES, strict=True):
        np.testing.assert_allclose(read, expected, atol=0.01)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (inkml(TRACES)[:-20], "not well-formed"),
        (b"<svg/>", "not InkML"),
        (inkml([]), "has no ink"),
        (b"<ink><trace>1 2, 3</trace></ink>", "trace 0 has a point without"),
        (b"<ink><trace>1 2, nan 4</trace></ink>", "trace 0 has a point without"),
        (b"<ink><trace>" + b"1 2," * (MOST_POINTS + 1) + b"</trace></ink>", "1,000,000 points"),
        (inkml([*TRACES, np.array([[1e9, 1e9]])]), "too much for one formula"),
        (inkml(TRACES * 3000), "too much for one formula"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_ink_is_named(data, cause):
    with pytest.raises(InputError, match=cause):
        docanalysis.formula(data)


def test_external_entities_are_never_resolved(tmp_path):
    (points := tmp_path / "points.txt").write_text("1 2, 3 4")
    data = f'<!DOCTYPE ink [<!ENTITY p SYSTEM "{points.as_uri()}">]><ink><trace>&p;</trace></ink>'
    with pytest.raises(InputError, match="entity"):
        docanalysis.formula(data.encode())


@given(st.lists(st.lists(st.tuples(*[st.integers(0, 40)] * 2), min_size=1, max_size=5), max_size=5))
def test_any_scribble_gives_a_reading_or_a_clear_error(traces):
    try:
        read = docanalysis.formula(inkml(traces))
    except InputError as error:
        assert not traces or "too much" in str(error)
    else:
        assert read.latex
        assert 0 <= read.confidence <= 1
