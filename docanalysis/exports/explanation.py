"""What decided each region, for a person to read."""

from collections.abc import Iterator

from docanalysis.graph import Document, Line


def explanation(document: Document) -> Iterator[str]:
    """Two lines for each region. The module that weighed most comes first."""
    for page in document.pages:
        for region in page.regions:
            opening = next((n.text for n in page.children(region) if isinstance(n, Line)), "")
            opening = region.latex or opening
            verdict = f"{region.id} {region.kind} p={region.probability:.4f}"
            yield f"{verdict} {list(region.box)} {opening[:40]}"
            weights = sorted((region.evidence or {}).items(), key=lambda item: -abs(item[1]))
            yield "    " + ", ".join(f"{module} {weight:+.1f}" for module, weight in weights)
