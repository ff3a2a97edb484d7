"""What is written in diagrams: steps, questions, and scraps of program."""

from itertools import islice
from random import Random

from docanalysis.training.synthesis.phrases import Phrases, fill

_VERBS = """add ask calculate call check choose close compute create delete display do enter find
get go input load make open output print process read receive return run save select send set show
sort store test try turn update use wait write is are does has"""
# v is a name, n a number, o an operator and r a relation.
_CODE = "v=n v=von v=vov vrn vrv vrn? vrv? v[v]=v v(v) v,v v=v(v,v) v++ v=n,v=n v[von]rv v=(vov)on"
ENDS = "start begin end stop exit finish done".split()
ANSWERS = "yes no yes no y n true false ok then else".split()


def step_label(random: Random, phrases: Phrases) -> str:
    def name() -> str:
        short = fill(random, random.choice(["a", "a", "a", "A", "A", "a1", "aa"]))
        return short if random.random() < 0.7 else phrases.label(random).split()[0].lower()

    def code() -> str:
        space = random.choice(["", "", " "])
        parts = {
            "v": name,
            "n": lambda: fill(random, random.choice(["0", "1", "1", "9", "19", "199"])),
            "o": lambda: space + random.choice("++--*/%") + space,
            "r": lambda: space + random.choice("= < > == <= >= ≤ ≥ !=".split()) + space,
            "=": lambda: f"{space}={space}",
        }
        return "".join(
            parts[mark]() if mark in parts else mark for mark in random.choice(_CODE.split())
        )

    verb, kind = random.choice(_VERBS.split()), random.random()
    if kind < 0.25:
        return code()
    words = " ".join(islice(phrases.prose(random), random.randint(1, 6)))
    text = random.choice(
        [f"{verb} {phrases.label(random)}", phrases.label(random), f"{verb} {words}"]
    )
    text = f"{verb} {random.choice([name, code])()}" if kind < 0.4 else text.lower()
    return random.choices([text, text.capitalize(), text.title(), text.upper()], [3, 4, 2, 1.5])[0]
