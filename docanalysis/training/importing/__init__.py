"""Brings ground truth into the database. docs/importing.md gives the formats."""

from docanalysis.training.importing.records import Outcome, Tally, TrueLine, TruePage, TrueRegion
from docanalysis.training.importing.sets import Importer
from docanalysis.training.importing.storing import store_page

__all__ = ["Importer", "Outcome", "Tally", "TrueLine", "TruePage", "TrueRegion", "store_page"]
