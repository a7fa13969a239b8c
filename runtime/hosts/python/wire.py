"""Protobuf primitives that the generated codecs call. Only the standard library is used."""

from __future__ import annotations

import numbers
import struct
from datetime import date, datetime, timezone
from typing import Callable, Iterable, Optional, TypeVar

Row = TypeVar("Row")
Value = TypeVar("Value")

ROW_TAG = 0x0A
SCHEMA_TAG = b"\x11"

double_at = struct.Struct("<d").unpack_from
int_at = struct.Struct("<q").unpack_from
double = struct.Struct("<d").pack
_int = struct.Struct("<q").pack
BYTES = [bytes([value]) for value in range(0x80)]


class FieldError(ValueError):
    """A value that does not fit its field."""


class FieldTypeError(TypeError):
    """A value of the wrong kind for its field, which is a fault in the code."""


def show(value: object) -> str:
    """A value for a message. The mark of a cut lets the run hide a secret that has been cut."""
    text = repr(value)
    return text if len(text) <= 60 else text[:60] + "…"


def varint(value: int) -> bytes:
    if value < 0x80:
        return BYTES[value]
    return bytes([value & 0x7F | 0x80]) + varint(value >> 7)


def span_at(data: bytes, at: int) -> tuple[int, int]:
    """The start and end of the value whose length is at `at`."""
    length = shift = 0
    while True:
        byte = data[at]
        at += 1
        length |= (byte & 0x7F) << shift
        shift += 7
        if byte < 0x80:
            return at, at + length


def read_char(data: bytes, at: int) -> tuple[str, int]:
    length = data[at]
    if length < 0x80:
        end = at + 1 + length
        return data[at + 1 : end].decode(), end
    start, end = span_at(data, at)
    return data[start:end].decode(), end


def read_date(data: bytes, at: int) -> tuple[date, int]:
    text, end = read_char(data, at)
    return date.fromisoformat(text), end


def read_datetime(data: bytes, at: int) -> tuple[datetime, int]:
    text, end = read_char(data, at)
    return datetime.fromisoformat(text[:-1] + "+00:00"), end


def read_array(data: bytes, at: int) -> tuple[list[float], int]:
    start, end = span_at(data, at)
    if start < end:
        start, _ = span_at(data, start + 1)
    return list(struct.unpack_from(f"<{(end - start) // 8}d", data, start)), end


def _refuse(field: str, wanted: str, value: object, kind: type[Exception] = FieldTypeError) -> Exception:
    return kind(f"field {field} must be {wanted}, got {show(value)}")


def required(field: str, value: Optional[Value]) -> Value:
    if value is None or value != value:
        raise FieldError(f"field {field} is required, but is {'missing' if value is None else 'NaN'}")
    return value


def _as_float(field: str, value: object) -> float:
    if isinstance(value, numbers.Integral):
        if not isinstance(value, bool) and abs(int(value)) < 2**1023 and float(value) == int(value):
            return float(value)
    elif isinstance(value, numbers.Real):
        return float(value)
    raise _refuse(field, "a float, or an int that a float holds exactly", value)


def write_num(tag: bytes, field: str, value: object) -> bytes:
    if type(value) is float:
        return tag + double(value)
    return b"" if value is None else tag + double(_as_float(field, value))


def write_int(tag: bytes, field: str, value: object) -> bytes:
    if value is None:
        return b""
    if type(value) is int or (isinstance(value, numbers.Integral) and not isinstance(value, bool)):
        if -(2**63) <= int(value) < 2**63:
            return tag + _int(value)
        raise _refuse(field, "an int that fits in 64 bits", value, FieldError)
    raise _refuse(field, "an int", value)


def write_bool(tag: bytes, field: str, value: object) -> bytes:
    if isinstance(value, bool):
        return tag + BYTES[value]
    if value is None:
        return b""
    raise _refuse(field, "True or False", value)


def write_char(tag: bytes, field: str, value: object) -> bytes:
    if isinstance(value, str):
        text = value.encode()
        length = len(text)
        return tag + (BYTES[length] if length < 0x80 else varint(length)) + text
    if value is None:
        return b""
    raise _refuse(field, "a str", value)


def write_date(tag: bytes, field: str, value: object) -> bytes:
    if isinstance(value, date) and not isinstance(value, datetime):
        return write_char(tag, field, value.isoformat())
    if value is None:
        return b""
    raise _refuse(field, "a datetime.date", value)


def write_datetime(tag: bytes, field: str, value: object) -> bytes:
    if isinstance(value, datetime):
        utc = value if value.utcoffset() is None else value.astimezone(timezone.utc)
        return write_char(tag, field, utc.replace(tzinfo=None).isoformat(timespec="microseconds") + "Z")
    if value is None:
        return b""
    raise _refuse(field, "a datetime.datetime", value)


def write_array(tag: bytes, field: str, value: object, arraylen: Optional[int] = None) -> bytes:
    if value is None:
        return b""
    if not isinstance(value, (list, tuple)):
        raise _refuse(field, "a list of floats", value)
    if arraylen is not None and len(value) > arraylen:
        raise FieldError(f"field {field} has {len(value)} elements, but its arraylen is {arraylen}")
    packed = struct.pack(f"<{len(value)}d", *[x if type(x) is float else _as_float(field, x) for x in value])
    message = b"\x0a" + varint(len(packed)) + packed if packed else b""
    return tag + varint(len(message)) + message


def seal(rows: Iterable[bytes], fingerprint: int) -> bytes:
    """Makes a batch of encoded rows."""
    return b"".join([b"\x0a" + varint(len(row)) + row for row in rows]) + SCHEMA_TAG + fingerprint.to_bytes(8, "little")


def unseal(data: bytes, fingerprint: int, decode: Callable[[bytes, int, int], Row]) -> list[Row]:
    """Decodes a batch as Playpen writes it: with each row's fields in order."""
    last = len(data) - 9
    if data[last:] != SCHEMA_TAG + fingerprint.to_bytes(8, "little"):
        raise ValueError("the bytes are cut, or are another table's")
    rows = []
    at = 0
    while at < last and data[at] == ROW_TAG:
        length = data[at + 1]
        start, at = (at + 2, at + 2 + length) if length < 0x80 else span_at(data, at + 1)
        rows.append(decode(data, start, at))
    if at != last:
        raise ValueError("the bytes are damaged")
    return rows
