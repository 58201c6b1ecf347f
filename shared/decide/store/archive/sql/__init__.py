"""The archive's SQL, for SQLite and PostgreSQL. All of it blocks, and so runs in a thread."""
