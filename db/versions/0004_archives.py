"""Batches: files, the state and the graph of each page, and the full-text index."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_table(
        "scans",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("sha256", sa.String, nullable=False, unique=True),
        sa.Column("page_count", sa.Integer, nullable=False),
    )
    op.create_table(
        "files",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("path", sa.LargeBinary, nullable=False, unique=True),
        sa.Column("name", sa.String, nullable=False),
        sa.Column("size", sa.BigInteger, nullable=False),
        sa.Column("stamp", sa.String, nullable=False),
        sa.Column("scan_id", sa.Integer, sa.ForeignKey("scans.id"), index=True),
        sa.Column("error", sa.String, index=True),
        sa.Column("output", sa.LargeBinary, nullable=False, index=True),
        sa.Column("written", sa.JSON, nullable=False),
    )
    op.create_table(
        "model_sets",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("checksums", sa.Text, nullable=False, unique=True),
    )
    op.create_table(
        "readings",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("scan_id", sa.Integer, sa.ForeignKey("scans.id"), nullable=False),
        sa.Column("number", sa.Integer, nullable=False),
        sa.Column("state", sa.String, nullable=False),
        sa.Column("error", sa.String),
        sa.Column("confidence", sa.Double),
        sa.Column("model_set_id", sa.Integer, sa.ForeignKey("model_sets.id")),
        sa.UniqueConstraint("scan_id", "number"),
        sa.Index("ix_readings_review", "state", "confidence"),
    )
    op.create_table(
        "graphs",
        sa.Column("id", sa.Integer, sa.ForeignKey("readings.id"), primary_key=True),
        sa.Column("graph", sa.Text, nullable=False),
    )
    if op.get_bind().dialect.name == "sqlite":
        op.execute("CREATE VIRTUAL TABLE page_words USING fts5(words, tokenize='ascii')")
    else:
        op.execute("CREATE TABLE page_words (rowid INTEGER PRIMARY KEY, words TSVECTOR NOT NULL)")
        op.execute("CREATE INDEX ix_page_words ON page_words USING gin (words)")
