"""Writing files so that neither a crash nor a power cut leaves half of one."""

import os
import uuid
from collections.abc import Iterable
from pathlib import Path


def write_atomically(
    path: Path, data: bytes | Iterable[bytes], scratch: Path | None = None
) -> None:
    """`scratch` is a folder on the same disk for the unfinished file. By default, its own."""
    partial = (scratch or path.parent) / f".{uuid.uuid4().hex}.partial"
    try:
        with partial.open("wb") as file:
            file.writelines([data] if isinstance(data, bytes) else data)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
