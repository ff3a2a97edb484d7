"""Data sets, labelled pages, regions and lines, and training runs."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def _id() -> sa.Column[int]:
    return sa.Column("id", sa.Integer, primary_key=True)


def upgrade() -> None:
    op.create_table(
        "datasets",
        _id(),
        sa.Column("name", sa.String, nullable=False, unique=True),
        sa.Column("synthetic", sa.Boolean, nullable=False),
    )
    op.create_table(
        "pages",
        _id(),
        sa.Column("dataset_id", sa.Integer, sa.ForeignKey("datasets.id"), nullable=False),
        sa.Column("name", sa.String, nullable=False),
        sa.Column("document", sa.String, nullable=False),
        sa.Column("split", sa.String, nullable=False),
        sa.Column("page_class", sa.String),
        sa.Column("text", sa.String),
        sa.Column("lines_complete", sa.Boolean, nullable=False),
        sa.Column("image", sa.LargeBinary, nullable=False),
        sa.UniqueConstraint("dataset_id", "name"),
    )
    op.create_table(
        "regions",
        _id(),
        sa.Column("page_id", sa.Integer, sa.ForeignKey("pages.id"), nullable=False, index=True),
        sa.Column("kind", sa.String, nullable=False),
        sa.Column("box", sa.JSON, nullable=False),
        sa.Column("text", sa.String),
        sa.Column("reading_order", sa.Integer),
    )
    op.create_table(
        "lines",
        _id(),
        sa.Column("dataset_id", sa.Integer, sa.ForeignKey("datasets.id"), nullable=False),
        sa.Column("page_id", sa.Integer, sa.ForeignKey("pages.id"), index=True),
        sa.Column("region_id", sa.Integer, sa.ForeignKey("regions.id"), index=True),
        sa.Column("name", sa.String),
        sa.Column("document", sa.String, nullable=False),
        sa.Column("split", sa.String, nullable=False),
        sa.Column("text", sa.String, nullable=False),
        sa.Column("box", sa.JSON),
        sa.Column("baseline", sa.JSON),
        sa.Column("text_height", sa.Double),
        sa.Column("light_on_dark", sa.Boolean, nullable=False),
        sa.Column("strip_columns", sa.Integer),
        sa.Column("strip", sa.LargeBinary),
        sa.UniqueConstraint("dataset_id", "name"),
        sa.Index("ix_lines_sampling", "dataset_id", "split", "strip_columns"),
    )
    op.create_table(
        "runs",
        _id(),
        sa.Column("model", sa.String, nullable=False),
        sa.Column("folder", sa.String, nullable=False),
        sa.Column("recipe", sa.JSON, nullable=False),
        sa.Column("started", sa.DateTime, nullable=False),
        sa.Column("seconds", sa.Double),
        sa.Column("figures", sa.JSON),
    )
