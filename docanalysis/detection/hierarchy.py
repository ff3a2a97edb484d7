"""The page's Bayes networks. docs/detector.md defines each attribute.

Links are decided first, from the bottom up. That fixes the tree on which the classes are then
inferred together. A new kind of region is one more class of `region`, with modules to tell it by.
Displayed formulas are not chains of lines, and so have a level of their own.
"""

from docanalysis.bayes.hierarchy import Hierarchy, Level

#: Raise this when an attribute changes its meaning, so that the module tables are refilled.
ATTRIBUTES_VERSION = 2

APART, TOGETHER = 0, 1
LINKS = Hierarchy(
    "links",
    (
        Level(
            "line_link",
            ("apart", "together"),
            {
                "spacing": ("gap", "bridge", "shorter_length"),
                "alignment": ("step", "size_change"),
                "gutter": ("crossing", "flush_starts"),
            },
        ),
        Level(
            "region_link",
            ("apart", "together"),
            {
                "spacing": ("pitch", "pitch_excess"),
                "margins": ("indent", "shortfall", "upper_length"),
                "type": ("size_change", "polarity_change"),
            },
        ),
    ),
)

#: What is not text: dirt, show-through, rules, and the insides of pictures.
CLUTTER = "clutter"
CLASSES = Hierarchy(
    "classes",
    (
        Level("page", ("print", "typescript", "form"), {"lines": ("usual_length", "letter_pitch")}),
        Level("region", (CLUTTER, "text"), {"placement": ("edge_distance",)}, owner="page"),
        Level(
            "line",
            (CLUTTER, "text"),
            {
                "reading": ("letters", "confidence", "letter_share"),
                "ink": ("contrast", "relative_contrast"),
                "size": ("relative_height", "turned"),
            },
            owner="region",
        ),
        Level(
            "component",
            (CLUTTER, "text"),
            {"core": ("strength", "thickness", "length")},
            owner="line",
        ),
    ),
)

OTHER, DISPLAYED = 0, 1
FORMULAS = Hierarchy(
    "formulas",
    (
        Level(
            "display",
            ("other", "formula"),
            {
                "patch": ("strength", "peak", "coverage"),
                "size": ("width", "height"),
                "setting": ("clearance", "overhang", "words_beside"),
                "reading": ("words_within", "signs", "numbered"),
            },
        ),
    ),
)
HIERARCHIES = LINKS, CLASSES, FORMULAS
