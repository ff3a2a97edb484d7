"""Alembic's entry point. `open_database` runs it, with the connection to migrate."""

from alembic import context

from docanalysis.store.tables import Base

context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=Base.metadata,
    render_as_batch=True,
)
with context.begin_transaction():
    context.run_migrations()
