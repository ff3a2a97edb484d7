"""What decided each region, for a person to read."""

from collections.abc import Iterable, Iterator

from docanalysis.graph import Page


def explanation(pages: Iterable[Page]) -> Iterator[str]:
    """Two lines for each region. The module that weighed most comes first."""
    for page in pages:
        for region in page.regions:
            opening = page.text_of(region).partition("\n")[0]
            verdict = f"{region.id} {region.kind} p={region.probability:.4f}"
            yield f"{verdict} {list(region.box)} {opening[:40]}"
            weights = sorted((region.evidence or {}).items(), key=lambda item: -abs(item[1]))
            yield "    " + ", ".join(f"{module} {weight:+.1f}" for module, weight in weights)
