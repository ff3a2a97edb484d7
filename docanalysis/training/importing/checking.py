"""Checks the records in a JSON file one by one, so that a bad one costs only itself."""

from collections.abc import Iterable
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from docanalysis.errors import InputError, first_fault

_Model = TypeVar("_Model", bound=BaseModel)


def checked(model: type[_Model], given: Any) -> _Model:
    """`given` is JSON's text or its value."""
    validate = model.model_validate_json if isinstance(given, str) else model.model_validate
    try:
        return validate(given)
    except ValidationError as error:
        raise InputError(first_fault(error)) from error


def sifted(
    model: type[_Model], given: Iterable[Any], noun: str, faults: list[InputError]
) -> dict[int, _Model]:
    """The good ones, by their number from 1. The others join `faults`."""
    good = {}
    for number, own in enumerate(given, 1):
        try:
            good[number] = checked(model, own)
        except InputError as error:
            faults.append(InputError(f"{noun} {number}: {error}"))
    return good
