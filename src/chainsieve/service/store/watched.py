"""The watch list: the operator's own addresses."""

import time

from chainsieve.service.refusals import NotFoundError
from chainsieve.service.store.database import Store
from chainsieve.service.store.tables import watched


def watch(store: Store, names: dict[str, str], actor: str) -> None:
    """Add these addresses, or give them new names."""
    insert, now = store.insert(watched), time.time()
    upsert = insert.on_conflict_do_update(
        index_elements=["address"], set_={"name": insert.excluded.name}
    )
    rows = [{"address": a, "name": name, "actor": actor, "time": now} for a, name in names.items()]
    if rows:
        with store.writing() as connection:
            connection.execute(upsert, rows)


def unwatch(store: Store, address: str) -> None:
    with store.writing() as connection:
        if not connection.execute(watched.delete().filter_by(address=address)).rowcount:
            raise NotFoundError(f"{address} is not watched")


def watched_among(store: Store, addresses: set[str]) -> dict[str, str]:
    """Those that are watched, with their names."""
    if not store.look_up("SELECT 1 FROM watched LIMIT 1"):
        return {}
    sql = "SELECT address, name FROM wanted CROSS JOIN watched WHERE address = a"
    return dict(store.look_up_each(sql, zip(addresses)))
