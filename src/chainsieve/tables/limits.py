"""Bounds that keep a small file from taking the memory of a huge one. Real files lie far below."""

from chainsieve.errors import InputError

MAX_UNPACKED_BYTES = 2 << 30
"""The most that is unpacked into memory at once. Files that are read in batches have no limit."""
MAX_PACKING = 250
"""Chain data packs to about a tenth, and sparse tables to a fiftieth."""
MAX_COLUMNS = 20_000

_ALWAYS_UNPACKED_BYTES = 16 << 20
_ALWAYS_READ_CELLS = 4_000_000


class OversizedError(InputError):
    """A file is past one of these bounds."""


def unpacking_room(packed_bytes: int) -> int:
    """How many bytes a file of this size may unpack to."""
    return max(_ALWAYS_UNPACKED_BYTES, packed_bytes * MAX_PACKING)


def too_packed(name: str) -> OversizedError:
    return OversizedError(
        f"{name}: unpacks to over {MAX_PACKING} times its size; if it is sound, unpack it first"
    )


def too_large(name: str) -> OversizedError:
    return OversizedError(f"{name}: unpacks to more than {MAX_UNPACKED_BYTES >> 30} GiB; split it")


def check_shape(name: str, rows: int, columns: int, most_cells: int) -> None:
    """Refuse a table that is far larger than its content, since empty cells take memory too."""
    if columns > MAX_COLUMNS:
        raise OversizedError(
            f"{name}: has {columns:,} columns, and at most {MAX_COLUMNS:,} are read"
        )
    if rows * columns > _ALWAYS_READ_CELLS + most_cells:
        raise OversizedError(
            f"{name}: spans {rows:,} rows and {columns:,} columns with next to nothing in them; "
            "delete the empty rows and stray cells"
        )
