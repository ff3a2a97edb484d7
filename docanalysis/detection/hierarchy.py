"""The page's Bayes networks. docs/detector.md defines each attribute.

Links are decided first, from the bottom up. That fixes the tree on which the classes are then
inferred together. Areas and displayed formulas are not chains of lines, and so have levels of their
own. So has a block, which is a region of text once those have taken their lines from it.
"""

from docanalysis.bayes.hierarchy import Hierarchy, Level

#: Raise this when an attribute changes its meaning, so that the module tables are refilled.
ATTRIBUTES_VERSION = 6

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
                "gutter": ("paper", "crossing", "flush_starts"),
            },
            tempered=True,
        ),
        Level(
            "region_link",
            ("apart", "together"),
            {
                "spacing": ("pitch", "pitch_excess"),
                "margins": ("indent", "shortfall", "upper_length", "off_centre"),
                "wording": ("opening", "ending", "weight_change"),
                "type": ("kind_change", "size_change", "polarity_change"),
            },
            tempered=True,
        ),
    ),
)

#: What is not text: dirt, show-through, rules, and the insides of pictures.
CLUTTER = "clutter"
#: Text in a script that the CRNN cannot read; a patch of a map that is not what it looked like.
FOREIGN, OTHER = "foreign", "other"
CLASSES = Hierarchy(
    "classes",
    (
        Level("page", ("print", "typescript", "form"), {"lines": ("usual_length", "letter_pitch")}),
        Level(
            "region", (CLUTTER, "text", FOREIGN), {"placement": ("edge_distance",)}, owner="page"
        ),
        Level(
            "line",
            (CLUTTER, "text", FOREIGN),
            {
                "reading": ("letters", "confidence", "letter_share", "familiarity"),
                "ink": ("contrast", "relative_contrast"),
                "size": ("relative_height", "turned"),
                "setting": ("best_confidence", "picture"),
            },
            owner="region",
        ),
        Level(
            "component",
            (CLUTTER, "text"),
            {"core": ("strength", "thickness", "length")},
            owner="line",
        ),
        Level(
            "block",
            ("text", "title", "list", "caption", "note", "header", "footer", "page_number"),
            {
                "map": ("opening", "likeliest", "certainty", "second"),
                "type": ("relative_height", "relative_weight"),
                "wording": ("opening", "beside_area", "word_count", "ending"),
                "placement": ("height_on_page", "text_beyond", "clearance"),
            },
            tempered=True,
        ),
        Level(
            "area",
            (OTHER, "table", "figure", "diagram"),
            {
                "map": ("likeliest", "certainty", "strength"),
                "shape": ("narrower_side", "size", "solidity"),
                "content": ("line_count", "prose_share"),
            },
            tempered=True,
        ),
        Level(
            "display",
            (OTHER, "formula"),
            {
                "patch": ("strength", "opinion", "coverage"),
                "size": ("width", "height"),
                "setting": ("clearance", "overhang", "words_beside"),
                "reading": ("words_within", "signs", "numbered"),
            },
            tempered=True,
        ),
    ),
)
HIERARCHIES = LINKS, CLASSES
