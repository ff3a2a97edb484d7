"""Strips are read in batches of about one width."""

from collections.abc import Iterator, Sequence

#: Enough to keep the LSTMs' matrix products busy, and few enough to stay in the cache.
_BATCH_COLUMNS = 6000
_MOST_PADDING = 0.08


def by_width(widths: Sequence[int]) -> Iterator[list[int]]:
    """Indices of strips of about one width, the widest first."""
    batch: list[int] = []
    for index in sorted(range(len(widths)), key=lambda index: -widths[index]):
        if batch:
            widest = widths[batch[0]]
            full = (len(batch) + 1) * widest > _BATCH_COLUMNS
            if full or widest - widths[index] > _MOST_PADDING * widest + 16:
                yield batch
                batch = []
        batch.append(index)
    if batch:
        yield batch
