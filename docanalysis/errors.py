"""Errors that a user can mend. Their messages are one line, fit to print."""


class DocAnalysisError(Exception):
    """The base of every error that docanalysis raises on purpose."""


class InputError(DocAnalysisError):
    """A page, lexicon or data set cannot be read."""


class ModelError(DocAnalysisError):
    """A model folder or recipe is missing, damaged or does not fit this version."""


class DatabaseError(DocAnalysisError):
    """The database cannot be opened, or lacks what the command needs."""
