"""The declaration of a network, and the shape of what is observed."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TypeAlias

from docanalysis.arrays import Array

UNKNOWN = -1
#: More would make the module's joint counts sparse: split it in two.
MOST_ATTRIBUTES = 5


@dataclass(frozen=True)
class Level:
    """A kind of thing. Each one is of one of `classes`, which depends on its owner's class.

    `modules` maps a name to numeric attributes. Attributes may depend on the class and on earlier
    attributes of their module; modules are independent, given the class.
    """

    name: str
    classes: tuple[str, ...]
    modules: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    owner: str | None = None
    #: Whether to learn a power for each module. Only for a level that has no owner and owns none.
    tempered: bool = False


@dataclass(frozen=True)
class Hierarchy:
    """A forest of levels, owners first.

    A module is addressed as `<level>.<module>`. Each level also has a class module, addressed as
    `<level>`, which says how its class depends on its owner's.
    """

    name: str
    levels: tuple[Level, ...]

    def __post_init__(self) -> None:
        seen: set[str] = set()
        for level in self.levels:
            if level.name in seen or level.owner not in {None, *seen}:
                raise ValueError(f"{level.name} must be declared once, after its owner")
            if not all(0 < len(names) <= MOST_ATTRIBUTES for names in level.modules.values()):
                raise ValueError(
                    f"a module of {level.name} needs 1 to {MOST_ATTRIBUTES} attributes"
                )
            seen.add(level.name)

    def level(self, name: str) -> Level:
        return next(level for level in self.levels if level.name == name)

    @property
    def module_names(self) -> list[str]:
        return [
            name
            for level in self.levels
            for name in (level.name, *(f"{level.name}.{module}" for module in level.modules))
        ]


@dataclass
class Instances:
    """The things of one level. Every array has one entry for each."""

    count: int
    #: By attribute. A module says nothing of a thing for which one of its attributes is NaN.
    values: dict[str, Array] = field(default_factory=dict)
    #: Indices among the owning level's instances.
    owners: Array | None = None
    #: For learning: indices into the level's classes, or `UNKNOWN`.
    classes: Array | None = None


#: By level.
Evidence: TypeAlias = Mapping[str, Instances]
