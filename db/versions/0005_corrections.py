"""Corrections and the queue for review; each run's data, parent, curve and checksum."""

import json

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    for name in ("data", "parent", "curve", "worse"):
        op.add_column("runs", sa.Column(name, sa.JSON))
    op.add_column("runs", sa.Column("sha256", sa.String))
    op.add_column(
        "pages",
        sa.Column("regions_complete", sa.Boolean, nullable=False, server_default=sa.true()),
    )
    op.create_table(
        "corrections",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("sha256", sa.String, nullable=False),
        sa.Column("page", sa.Integer, nullable=False),
        sa.Column("field", sa.String, nullable=False),
        sa.Column("node", sa.JSON, nullable=False),
        sa.Column("machine", sa.Text, nullable=False),
        sa.Column("value", sa.Text, nullable=False),
        sa.Column("made", sa.DateTime, nullable=False),
        sa.Index("ix_corrections_page", "sha256", "page"),
    )
    op.add_column("graphs", sa.Column("machine", sa.Text))
    op.add_column(
        "readings", sa.Column("unexported", sa.Boolean, nullable=False, server_default=sa.false())
    )
    op.create_index("ix_readings_unexported", "readings", ["unexported"])
    doubts = op.create_table(
        "doubts",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column(
            "reading_id", sa.Integer, sa.ForeignKey("readings.id"), nullable=False, index=True
        ),
        sa.Column("node", sa.String, nullable=False),
        sa.Column("confidence", sa.Double, nullable=False),
        sa.Index("ix_doubts_queue", "confidence", "id"),
    )
    connection, last = op.get_bind(), 0
    some = sa.text("SELECT id, graph FROM graphs WHERE id > :last ORDER BY id LIMIT 200")
    while graphs := connection.execute(some, {"last": last}).all():
        rows = [
            {"reading_id": reading, "node": node["id"], "confidence": node["confidence"]}
            for reading, graph in graphs
            for node in json.loads(graph)["nodes"]
            if node["kind"] in ("line", "formula")
            and node.get("confidence", 1) < 0.999
            and not node.get("unread")
        ]
        if rows:
            connection.execute(doubts.insert(), rows)
        last = graphs[-1].id
