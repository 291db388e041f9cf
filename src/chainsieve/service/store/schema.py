"""The schema's revisions. Alembic is loaded only when there is something to migrate."""

import threading
from pathlib import Path

import sqlalchemy as sa

from chainsieve.service.store import console_tables

METADATA = console_tables.webhooks.metadata
"""Every table, whichever module defines it."""

_SCRIPTS = Path(__file__).with_name("migrations")
_migrating = threading.Lock()  # Alembic keeps its connection in a global.

REVISIONS = sorted(script.name[:4] for script in (_SCRIPTS / "versions").glob("[0-9]*.py"))
LATEST = REVISIONS[-1]


def revision_of(connection: sa.Connection) -> str | None:
    if not sa.inspect(connection).has_table("alembic_version"):
        return None
    return connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()


def migrate(connection: sa.Connection) -> None:
    """Bring it to the latest revision, within the open transaction."""
    from alembic import command
    from alembic.config import Config

    config = Config()
    config.set_main_option("script_location", str(_SCRIPTS).replace("%", "%%"))
    config.attributes["connection"] = connection
    with _migrating:
        command.upgrade(config, LATEST)
