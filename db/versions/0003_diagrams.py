"""Labelled diagrams."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "diagrams",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("dataset_id", sa.Integer, sa.ForeignKey("datasets.id"), nullable=False),
        sa.Column("name", sa.String, nullable=False),
        sa.Column("document", sa.String, nullable=False),
        sa.Column("split", sa.String, nullable=False),
        sa.Column("symbols", sa.JSON, nullable=False),
        sa.Column("strokes", sa.LargeBinary),
        sa.Column("image", sa.LargeBinary),
        sa.UniqueConstraint("dataset_id", "name"),
    )
