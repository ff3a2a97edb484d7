"""Names for the NumPy arrays passed between stages."""

from typing import Any, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
#: uint8, (rows, columns), 0 is black.
Grey: TypeAlias = NDArray[Any]
