"""Brings ground truth into the database. docs/importing.md gives the formats."""

from docanalysis.training.importing.records import Tally
from docanalysis.training.importing.sets import Importer

__all__ = ["Importer", "Tally"]
