"""The store: SQLite by default, PostgreSQL where several guards share it."""
