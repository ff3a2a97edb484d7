"""What the database keeps of a page. Workers make it, to spare the one process that writes."""

from dataclasses import dataclass

from docanalysis.archive.terms import page_terms
from docanalysis.graph import Line, Page, Region

#: What is read at least this confidently is not queued for review.
_SURE = 0.999


@dataclass(frozen=True)
class StoredPage:
    graph: str
    terms: str
    confidence: float | None
    #: The confidence of each node that is to be reviewed, by its id.
    doubts: dict[str, float]

    @classmethod
    def of(cls, page: Page) -> "StoredPage":
        doubts = {
            node.id: node.confidence
            for node in page.nodes
            if isinstance(node, Line | Region)
            and node.confidence is not None
            and node.confidence < _SURE
            and not (isinstance(node, Line) and node.unread)
        }
        return cls(page.model_dump_json(), page_terms(page), page.confidence, doubts)
