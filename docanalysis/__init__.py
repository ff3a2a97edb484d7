"""Reads scanned pages into a layout graph: `docanalysis.analyze("scan.pdf").text`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from docanalysis.errors import DocAnalysisError, InputError, ModelError

if TYPE_CHECKING:
    from docanalysis.diagrams.documents import diagram
    from docanalysis.formulas.reader import Formula, FormulaReader, formula
    from docanalysis.graph import Document
    from docanalysis.pages.crops import crop
    from docanalysis.pipeline import Analyzer, analyze
    from docanalysis.text.lexicon import Lexicon

__all__ = [
    "Analyzer",
    "DocAnalysisError",
    "Document",
    "Formula",
    "FormulaReader",
    "InputError",
    "Lexicon",
    "ModelError",
    "analyze",
    "crop",
    "diagram",
    "formula",
]

_HOMES = {
    "Analyzer": "pipeline",
    "analyze": "pipeline",
    "crop": "pages.crops",
    "diagram": "diagrams.documents",
    "Document": "graph",
    "Formula": "formulas.reader",
    "FormulaReader": "formulas.reader",
    "formula": "formulas.reader",
    "Lexicon": "text.lexicon",
}


def __getattr__(name: str) -> Any:
    """Loads on first use, so that the command can limit NumPy's threads before NumPy starts."""
    if name not in _HOMES:
        raise AttributeError(f"module 'docanalysis' has no attribute {name!r}")
    return getattr(import_module(f"docanalysis.{_HOMES[name]}"), name)
