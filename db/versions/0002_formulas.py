"""Labelled formulas."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "formulas",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("dataset_id", sa.Integer, sa.ForeignKey("datasets.id"), nullable=False),
        sa.Column("name", sa.String, nullable=False),
        sa.Column("document", sa.String, nullable=False),
        sa.Column("split", sa.String, nullable=False),
        sa.Column("tokens", sa.String, nullable=False),
        sa.Column("places", sa.JSON),
        sa.Column("width", sa.Double),
        sa.Column("height", sa.Double),
        sa.Column("points", sa.Integer),
        sa.Column("strokes", sa.LargeBinary),
        sa.Column("image", sa.LargeBinary),
        sa.UniqueConstraint("dataset_id", "name"),
    )
