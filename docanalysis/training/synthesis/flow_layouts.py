"""Invents a flowchart's graph and lays it out: on a grid, or with Graphviz. In text heights."""

import heapq
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from random import Random
from typing import TypeAlias

import numpy as np

from docanalysis.arrays import Array
from docanalysis.errors import InputError

_Place: TypeAlias = tuple[int, int]
_STEPS = (0, 1), (1, 0), (-1, 0), (0, -1)
_TEXT_HEIGHTS_PER_INCH = 10


@dataclass
class Route:
    source: int
    target: int
    #: (points, 2), from the middle of the source to that of the target, unless it meets another.
    points: Array
    #: Routes that merge or fork share their arrow's number.
    arrow: int
    forks: bool = False
    merges: bool = False


@dataclass(frozen=True)
class Flow:
    #: The column and row of each shape.
    cells: list[_Place]
    links: list[tuple[int, int]]


def invent_flow(random: Random, count: int) -> Flow:
    """Grows mostly one way, as flowcharts do, and then gains links that loop back or skip."""
    across = random.random() < 0.4
    width, back = random.choice([0, 1, 1, 2, 2, 3, 4]), random.choice([0, 0, 0.3])
    moves = {(0, 1): 5, (1, 0): 2, (-1, 0): 1.2, (0, -1): back, (1, 1): 1, (-1, 1): 1, (0, 2): 0.3}
    cells, links = [(random.randint(0, width), 0)], []
    for _ in range(8 * count):
        parent = max(0, len(cells) - 1 - int(random.expovariate(0.9)))
        right, down = random.choices(list(moves), list(moves.values()))[0]
        cell = cells[parent][0] + right, cells[parent][1] + down
        if len(cells) < count and cell not in cells and 0 <= cell[0] <= width and cell[1] >= 0:
            links.append((parent, len(cells))[:: -1 if random.random() < 0.07 else 1])
            cells.append(cell)
    for _ in range(random.choice([0, 1, 1, 2, 3, 4]) * (len(cells) > 2)):
        link = tuple(random.sample(range(len(cells)), 2))
        links += [link] * (link not in links)
    return Flow([cell[::-1] if across else cell for cell in cells], links)  # type: ignore[arg-type, misc]


def on_grid(random: Random, flow: Flow, sizes: Array) -> tuple[Array, list[Route]]:
    """The shapes' middles, given their widths and heights, and the routes that could be found."""
    cells = np.array(flow.cells) - np.min(flow.cells, 0)
    lattice = []  # The x, and the y, of the lanes (even) and of the cells between them (odd).
    for axis, gap in enumerate((random.triangular(2.5, 12, 4), random.triangular(2, 9, 3))):
        spans = np.ones(cells[:, axis].max() + 1)
        np.maximum.at(spans, cells[:, axis], sizes[:, axis])
        lanes = np.cumsum([0, *(span + gap * random.uniform(0.9, 1.3) for span in spans)])
        lattice.append(np.interp(np.arange(2 * len(lanes) - 1) / 2, range(len(lanes)), lanes))

    def located(places: Sequence[_Place]) -> Array:
        return np.array([(lattice[0][x], lattice[1][y]) for x, y in places])

    homes = [(2 * x + 1, 2 * y + 1) for x, y in cells.tolist()]
    router = _Router(homes, (len(lattice[0]), len(lattice[1])))
    manner = random.choices(["square", "direct", "curved"], [7, 2, 1])[0]
    joins = manner == "square" and random.random() < 0.65
    routes: list[Route] = []
    for source, target in flow.links:
        if manner == "direct" and np.abs(cells[source] - cells[target]).tolist() == [1, 1]:
            routes.append(
                Route(source, target, located([homes[source], homes[target]]), -len(routes) - 1)
            )
        elif way := router.add(source, target, joins=joins):
            places, arrow = way
            points = located(places)
            for _ in range(3 * (manner == "curved")):
                cut = [(0.75 * a + 0.25 * b, 0.25 * a + 0.75 * b) for a, b in pairwise(points)]
                points = np.vstack([points[0], *cut, points[-1]])
            meets = places[0] != homes[source], places[-1] != homes[target]
            routes.append(Route(source, target, points, arrow, *meets))
    return located(homes), routes


class _Router:
    """Routes may cross, but share a stretch only by merging or forking."""

    def __init__(self, homes: list[_Place], size: tuple[int, int]) -> None:
        self._homes, self._size = homes, size
        self._taken: set[frozenset[_Place]] = set()
        self._arrow_at: dict[_Place, int] = {}
        #: Each arrow's sources and targets.
        self._ends: list[tuple[set[int], set[int]]] = []

    def add(self, source: int, target: int, *, joins: bool) -> tuple[list[_Place], int] | None:
        """The route's corners, and its arrow."""
        starts, goals = (
            {self._homes[shape]}
            | {
                p
                for p, arrow in self._arrow_at.items()
                if joins and self._ends[arrow][end] == {shape}
            }
            for end, shape in enumerate((source, target))
        )
        way = self._search(starts, {self._homes[target]})
        merging = self._search({self._homes[source]}, goals) if len(goals) > 1 else None
        if not (way := min(filter(None, (merging, way)), key=len, default=None)):
            return None
        arrow = self._arrow_at.get(way[0], self._arrow_at.get(way[-1], len(self._ends)))
        self._ends += [(set(), set())] * (arrow == len(self._ends))
        self._ends[arrow][0].add(source)
        self._ends[arrow][1].add(target)
        self._taken |= set(map(frozenset, pairwise(way)))
        self._arrow_at |= dict.fromkeys(way[1:-1], arrow)
        bends = [
            b
            for a, b, c in zip(way, way[1:], way[2:], strict=False)
            if a[0] != c[0] and a[1] != c[1]
        ]
        return [way[0], *bends, way[-1]], arrow

    def _search(self, starts: set[_Place], goals: set[_Place]) -> list[_Place] | None:
        queue = [(0.0, [start]) for start in sorted(starts)]
        seen = set()
        while queue:
            cost, way = heapq.heappop(queue)
            if len(way) > 1 and way[-1] in goals:
                return way
            x, y = here = way[-1]
            if (state := tuple(way[-2:])) in seen or (len(way) > 1 and here in self._homes):
                continue
            seen.add(state)
            crossing = len(way) > 1 and here in self._arrow_at
            for right, down in _STEPS:
                there = x + right, y + down
                turns = len(way) > 1 and way[-2] != (x - right, y - down)
                inside = 0 <= there[0] < self._size[0] and 0 <= there[1] < self._size[1]
                if inside and frozenset((here, there)) not in self._taken and there not in way:
                    heapq.heappush(queue, (cost + 1 + 2 * turns + 6 * crossing, [*way, there]))
        return None


def by_graphviz(random: Random, flow: Flow, sizes: Array) -> tuple[Array, list[Route]]:
    """As `on_grid`."""
    if not shutil.which("dot"):
        raise InputError("diagrams need Graphviz: docs/training.md lists the packages")
    settings = {
        "layout": random.choices(["dot", "neato", "circo"], [16, 1, 1])[0],
        "rankdir": random.choices(["TB", "LR", "BT"], [12, 5, 1])[0],
        "splines": random.choice(["spline", "spline", "polyline", "ortho"]),
        "ranksep": round(random.triangular(0.3, 0.9, 0.45), 2),
        "nodesep": round(random.triangular(0.2, 0.7, 0.3), 2),
        "overlap": "scale",
    }
    inches = (sizes / _TEXT_HEIGHTS_PER_INCH).round(3)
    loop = [(random.randrange(len(sizes)),) * 2] * (random.random() < 0.06)
    statements = [
        *(f"{name}={value}" for name, value in settings.items()),
        'node [shape=box,fixedsize=true,label=""]; edge [dir=none]',
        *(f"{n} [width={width},height={height}]" for n, (width, height) in enumerate(inches)),
        *(f"{source} -> {target}" for source, target in flow.links + loop),
    ]
    source = f"digraph {{ {'; '.join(statements)} }}"
    plain = subprocess.run(
        ["dot", "-Tplain"], input=source, capture_output=True, text=True, check=False
    )
    if plain.returncode:  # Its router of right angles gives up on some graphs.
        return on_grid(random, flow, sizes)
    rows = [line.split() for line in plain.stdout.replace("\\\n", "").splitlines()]
    scale = np.array([1, -1]) * _TEXT_HEIGHTS_PER_INCH
    middles = np.array([row[2:4] for row in rows if row[0] == "node"], float) * scale
    t = np.linspace(0, 1, 12)[:, None]
    bezier = np.hstack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3])
    routes: list[Route] = []
    for _, tail, head, count, *rest in (row for row in rows if row[0] == "edge"):
        controls = np.array(rest[: 2 * int(count)], float).reshape(-1, 2) * scale
        curve = [bezier @ controls[at : at + 4] for at in range(0, len(controls) - 1, 3)]
        points = np.vstack([middles[int(tail)], *curve, middles[int(head)]])
        routes.append(Route(int(tail), int(head), points, len(routes)))
    return middles, routes
