"""Makes rows of a batch, as `batch/packing.ts` lays it out."""

from __future__ import annotations

from datetime import date, datetime, timedelta, timezone
from decimal import Decimal
from functools import lru_cache
from itertools import accumulate, repeat
from typing import Callable

EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)
CODES = {"num": "d", "int": "q", "bool": "?", "date": "i", "datetime": "q"}


def rows_of(kind: type, sizes: list[int], body: bytes) -> list:
    whole = memoryview(body)
    starts = accumulate((size + -size % 8 for size in sizes), initial=0)
    _, *arrays = (whole[start : start + size] for start, size in zip(starts, sizes))
    columns = [values_of(field, *arrays[3 * at : 3 * at + 3]) for at, field in enumerate(kind._fields.values())]
    return builder_of(kind)(zip(*columns))


def values_of(field, validity: memoryview, data: memoryview, offsets: memoryview) -> list:
    kind, valid = field.type, validity.tobytes()
    if kind == "decimal":
        units = data.cast("q").tolist()
        if len(units) > len(valid):
            units = [high << 64 | low % 2**64 for low, high in zip(units[::2], units[1::2])]
        # Unlike arithmetic, text does not depend on the context's precision.
        values = list(map(Decimal, map(f"{{}}e-{field.scale}".format, units)))
    elif kind in CODES:
        values = data.cast(CODES[kind]).tolist()
    else:
        ends = offsets.cast("i").tolist()
        parts = map(slice, ends, ends[1:])
        if kind == "array":
            values = [data[part].cast("d").tolist() for part in parts]
        elif (text := str(data, "utf-8")).isascii():
            values = list(map(text.__getitem__, parts))
        else:
            values = list(map(bytes.decode, map(data.tobytes().__getitem__, parts)))
    if kind.startswith("date") and 0 in valid:
        values = list(map(int.__mul__, values, valid))
    if kind == "date":
        values = list(map(date.fromordinal, map(EPOCH.toordinal().__add__, values)))
    if kind == "datetime":
        values = list(map(EPOCH.__add__, map(timedelta, repeat(0), repeat(0), values)))
    return [value if is_valid else None for value, is_valid in zip(values, valid)] if 0 in valid else values


@lru_cache(maxsize=None)
def builder_of(kind: type) -> Callable[..., list]:
    """Compiles the loop that makes rows. Each gets its own class last, since that notes every assignment."""
    plain = type(kind.__name__, (kind,), {"__slots__": (), "__setattr__": object.__setattr__})
    scope = {"plain": plain, "kind": kind}
    exec(
        f"""def build(records):
    rows = []
    for values in records:
        row = plain()
        {"".join(f"row.{name}, " for name in kind._fields)}= values
        row._is_changed = False
        row.__class__ = kind
        rows.append(row)
    return rows""",
        scope,
    )
    return scope["build"]
