"""Alembic runs this, on the connection that `Database.prepare` hands it."""

from alembic import context

context.configure(connection=context.config.attributes["connection"])
context.run_migrations()
