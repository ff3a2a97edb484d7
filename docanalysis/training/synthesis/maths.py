"""Invents formulas, of the shapes that science and school books print."""

import re
import string
from random import Random

from docanalysis.errors import InputError
from docanalysis.formulas import symbols
from docanalysis.formulas.parsing import parse_latex
from docanalysis.formulas.tree import Row

# Each rule lists its expansions, the likelier ones first. <name> is replaced by that rule's.
_RULES = {
    "inline": r"""<scripted> ;; <scripted> ;; <factor> <rel> <term> ;; <letter> ;; <call> ;; <term>
        ;; <letter> <rel> <number> ;; <scripted> <rel> <number> ;; <factor> <rel> <sum> ;; <sum>
        ;; <factor> \in <set> ;; \frac{<simple>}{<simple>} ;; <number> \times 10^{<power>}
        ;; (<scripted>, \ldots, <scripted>) ;; <letter> : <set> \to <set>""",
    "display": r"""<statement> <stop> ;; <statement> <stop> ;; <statement> <stop>
        ;; <statement> <rel> <sum> <stop> ;; <statement>, <statement> <stop> ;; <sum> <stop>
        ;; \begin{array}{l} <statement> \\ <lines> \end{array}
        ;; <statement> \mathrm{<word>} <condition> <stop> ;; <factor> = <matrix> <stop>
        ;; <call> = \begin{cases} <simple> & <condition> \\ <term> & <condition> \end{cases}
        ;; <substance> + <substance> <yields> <substance> + <substance>
        ;; \mathrm{<word>} = \frac{\mathrm{<word>}}{\mathrm{<word>}} <op> <number>""",
    "worded": r"""<words> = \frac{<words>}{<words>} ;; <words> = <words> <op> <words>
        ;; <words> = \frac{<words> <op> <words>}{<words>} \times <number>
        ;; <substance> + <substance> <yields> <substance> + <substance>
        ;; \frac{<number> \mathrm{<unit>}}{<words>} \times \frac{<number>}{<words>} = <term>""",
    "words": r"\mathrm{<word>} ;; \mathrm{<word>} \mathrm{<word>} ;; <word> ;; <word> <word>",
    "lines": r"""<rel> <sum> <stop> ;; <statement> <stop> ;; <op> <sum> <stop>
        ;; <rel> <sum> \\ <lines> ;; <statement> \\ <lines>""",
    "statement": "<factor> <rel> <sum> ;; <call> <rel> <sum> ;; <sum> <rel> <sum> ;; <sum> = 0",
    "condition": r"""<letter> <rel> <simple> ;; <letter> \in <set> ;; \forall <letter>
        ;; <letter> = 1, \ldots, <letter>""",
    "stop": " ;; , ;; .",
    "sum": r"""<term> ;; <term> <op> <term> ;; <term> <op> <sum> ;; <large> <term> ;; - <term>
        ;; <term> <op> \cdots <op> <term>""",
    "term": r"""<factor> ;; <factor> <factor> ;; <number> <factor> ;; <fraction> ;; <number>
        ;; <fraction> <factor> ;; <factor> <bracketed> ;; <factor> <term> ;; <factor> / <factor>
        ;; <function> <factor> ;; <number> \mathrm{<unit>}""",
    "factor": r"""<scripted> ;; <letter> ;; <call> ;; <scripted> ;; <letter> ;; <bracketed>
        ;; <function> (<simple>) ;; \sqrt{<simple>} ;; e^{<simple>} ;; <bracketed>^{<power>}
        ;; \sqrt{<sum>} ;; <rare>""",
    "rare": r"""\binom{<simple>}{<letter>} ;; \sqrt[<index>]{<simple>} ;; <letter> ! ;; <any>
        ;; <wide>{<letter> <letter>} ;; <number> \% ;; <number>^{\circ} ;; \angle <Latin> <Latin>
        ;; \stackrel{<index>}{<rel>} ;; \nabla <letter> ;; \|<simple>\|_{<index>}""",
    "fraction": r"""\frac{<simple>}{<simple>} ;; \frac{1}{<simple>} ;; \frac{<sum>}{<term>}
        ;; \frac{<number>}{<number>} ;; \frac{\partial <letter>}{\partial <scripted>}
        ;; \frac{d <letter>}{d <letter>} ;; \frac{<sum>}{<sum>}""",
    "bracketed": r"""(<sum>) ;; (<simple>) ;; [<sum>] ;; |<simple>| ;; \{<sum>\} ;; \|<simple>\|
        ;; \langle <simple>, <letter> \rangle ;; \lfloor <simple> \rfloor
        ;; \lceil <simple> \rceil""",
    "large": r"""\sum_{<latin> = <digit>}^{<bound>} ;; \int_{<index>}^{<bound>} ;; \int
        ;; \sum_{<index>} ;; \lim_{<letter> \to <bound>} ;; \int_{<letter>}
        ;; <operator>_{<letter> \in <set>} ;; \max_{<index>} ;; \min_{<index>}""",
    "bound": r"<letter> ;; \infty ;; <digit> ;; <letter> - 1",
    "call": r"""<letter> (<letter>) ;; <scripted> (<letter>) ;; <letter> (<simple>)
        ;; <letter> (<letter>, <simple>) ;; <letter> (<letter> | <scripted>)
        ;; \mathrm{<name>} (<simple>)""",
    "simple": r"""<letter> ;; <scripted> ;; <number> ;; <letter> <op> <digit> ;; <digit> <letter>
        ;; <scripted> <op> <letter> ;; <letter> <scripted>""",
    "scripted": r"""<letter>_{<index>} ;; <letter>^{<power>} ;; <letter>_{<index>}^{<power>}
        ;; <accent>{<latin>} ;; <accent>{<greek>}_{<index>} ;; <letter>_{\mathrm{<name>}}""",
    "index": r"""<latin> ;; <digit> ;; <latin> <latin> ;; <latin> <sign> <digit> ;; <greek>
        ;; <Latin> ;; <latin>, <latin> ;; <digit> <digit> ;; <latin>_{<digit>}""",
    "power": r"""2 ;; <index> ;; <digit> ;; - <digit> ;; \prime ;; * ;; (<index>) ;; T
        ;; <digit> / <digit> ;; <sign> ;; \dagger ;; \prime \prime ;; <simple>""",
    "letter": r"""<latin> ;; <Latin> ;; <greek> ;; <latin> ;; \mathbf{<latin>} ;; \mathcal{<Latin>}
        ;; \mathbf{<Latin>} ;; <identifier>""",
    "set": r"""<Latin> ;; \mathbb{<Latin>} ;; \mathbb{R}^{<index>} ;; [<number>, <bound>]
        ;; \{<simple>, <simple>\} ;; \mathfrak{<latin>}""",
    "number": "<digit> ;; <digit> <digit> ;; <digit> . <digit> <digit> ;; <digit> <digit> <number>",
    "matrix": r"""( \begin{matrix} <pair> \\ <pair> \end{matrix} )
        ;; [ \begin{matrix} <pair> & <simple> \\ <pair> & 0 \\ 0 & <pair> \end{matrix} ]
        ;; ( \begin{matrix} <simple> \\ \vdots \\ <simple> \end{matrix} )""",
    "pair": r"<simple> & <simple> ;; <digit> & <digit> ;; \cdots & \ddots",
    "substance": r"""\mathrm{<Latin>}_{<digit>} \mathrm{<Latin>} ;; <digit> \mathrm{<Latin> <latin>}
        ;; \mathrm{<Latin> <Latin>}_{<digit>}^{<sign>}""",
    "yields": r"\to ;; \longrightarrow ;; \rightleftharpoons",
    "rel": r"= ;; = ;; = ;; \leq ;; <relation> ;; \geq ;; < ;; > ;; \approx",
    "op": r"+ ;; - ;; + ;; \cdot ;; \times ;; <binary>",
    "sign": "- ;; +",
}
_POOLS = {
    "latin": [*string.ascii_lowercase, *"xxxyzntijkfab"],
    "Latin": list(string.ascii_uppercase),
    "digit": [*string.digits, *"0011122"],
    "greek": list(symbols.GREEK),
    "identifier": [token for token in symbols.IDENTIFIERS if len(token) > 1],
    "relation": list(symbols.RELATIONS),
    "binary": list(symbols.OPERATORS),
    "operator": list(symbols.LARGE_OPERATORS),
    "function": [*symbols.FUNCTIONS, *2 * [r"\sin", r"\cos", r"\log", r"\ln", r"\exp"]],
    "accent": [*list(symbols.ACCENTS)[:8], r"\hat", r"\bar", r"\tilde"],
    "wide": list(symbols.ACCENTS)[8:],
    "any": list(symbols.SYMBOLS),
    "name": "Tr tr Re Im Var Cov diag rank sgn Pr eff tot ext in out mod Hom c d e s B T".split(),
    "unit": "m s kg K eV GeV Hz mol cm mm J W N Pa".split(),
    "word": "and for if where with otherwise as Total rate Price mass Cost time Volume".split(),
}
_SLOT = re.compile(r"<(\w+)>")
_CHOICES = {name: [part.split() for part in rule.split(";;")] for name, rule in _RULES.items()}


def invent_formula(random: Random, kind: str) -> Row:
    """`kind` is `inline`, `display` or `worded`."""
    while True:
        try:
            return parse_latex(_expand(random, kind, 0))
        except InputError:  # A script on a script.
            continue


def _expand(random: Random, name: str, depth: int) -> str:
    if name in _POOLS:
        return random.choice(_POOLS[name])
    choices = _CHOICES[name]
    # The deeper it is, the more it keeps to the first expansions, which end soonest.
    decay = max(0.35, 0.9 - 0.06 * max(0, depth - 2))
    text = " ".join(random.choices(choices, [decay**n for n in range(len(choices))])[0])
    return _SLOT.sub(lambda slot: f" {_expand(random, slot[1], depth + 1)} ", text)
