"""Real lines on their way into the database."""

from typing import Any

from docanalysis.arrays import Grey
from docanalysis.text.strips import STRIP_ROWS
from docanalysis.training.synthesis.wear import encode

#: More than the CRNN reads, so that training can move and scale a strip without blurring it.
STORED_ROWS = 48


def strip_columns(strip: Grey) -> dict[str, Any]:
    return {
        "strip": encode(strip, quality=92),
        "strip_columns": round(strip.shape[1] * STRIP_ROWS / len(strip)),
    }
