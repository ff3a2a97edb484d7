"""Errors that a user can mend. Their messages are one line, fit to print."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError


class DocAnalysisError(Exception):
    """The base of every error that docanalysis raises on purpose."""


class InputError(DocAnalysisError):
    """A page, lexicon or data set cannot be read."""


class ModelError(DocAnalysisError):
    """A model folder or recipe is missing, damaged or does not fit this version."""


class DatabaseError(DocAnalysisError):
    """The database cannot be opened, or lacks what the command needs."""


def first_fault(error: "ValidationError") -> str:
    fault = error.errors()[0]
    return f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}".removeprefix(": ")
