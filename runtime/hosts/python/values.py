"""Checks the values that a node posts, and spells them for JSON."""

from __future__ import annotations

import math
import numbers
from datetime import date, datetime, timezone
from decimal import Decimal
from typing import NamedTuple, Optional


class Field(NamedTuple):
    type: str
    required: bool = False
    arraylen: Optional[int] = None
    precision: int = 0
    scale: int = 0
    values: Optional[tuple] = None
    min: Optional[str] = None
    max: Optional[str] = None


class FieldError(ValueError):
    """A value that does not fit its field."""


class FieldTypeError(TypeError):
    """A value of the wrong kind for its field, which is a fault in the code."""


def show(value: object) -> str:
    """A value for a message. The mark of a cut lets the run hide a secret that has been cut."""
    text = repr(value)
    return text if len(text) <= 60 else text[:60] + "…"


def plain(value: object) -> object:
    """Python's own value for one of numpy's."""
    if type(value).__module__ != "numpy":
        return value
    if value.dtype.kind == "M" and not value.dtype.name.endswith("[D]"):
        micros = value.astype("datetime64[us]")
        return micros.tolist() if (micros == value).all() or micros != micros else value
    return value.tolist()


def checked(name: str, field: Field, value: object) -> object:
    """A value as JSON holds it exactly. Raises if it does not fit its field."""
    kind, required, arraylen, precision, scale, values, least, most = field
    value = plain(value)
    if required and (value is None or value != value):
        raise FieldError(f"field {name} is required, but is {'missing' if value is None else 'NaN'}")
    if value is None:
        return None
    if arraylen is not None and isinstance(value, (list, tuple)) and len(value) > arraylen:
        raise FieldError(f"field {name} has {len(value)} elements, but its arraylen is {arraylen}")
    spelt = _decimal(name, value, precision, scale) if kind == "decimal" else _SPELLERS[kind](name, value)
    if values is not None and spelt not in values:
        raise FieldError(f"field {name} is {show(spelt)}, which is not among its values: {', '.join(values[:12])}")
    read = {"num": float, "int": int, "decimal": Decimal}.get(kind, str)
    if least is not None and not read(spelt) >= read(least):
        raise FieldError(f"field {name} is {spelt}, but its min is {least}")
    if most is not None and not read(spelt) <= read(most):
        raise FieldError(f"field {name} is {spelt}, but its max is {most}")
    return spelt


def _refuse(name: str, wanted: str, value: object, kind: type[Exception] = FieldTypeError) -> Exception:
    return kind(f"field {name} must be {wanted}, got {show(value)}")


def _num(name: str, value: object) -> object:
    if type(value) is not float:
        is_whole = isinstance(value, numbers.Integral)
        is_exact = is_whole and not isinstance(value, bool) and abs(int(value)) < 2**1023 and float(value) == int(value)
        if not (is_exact if is_whole else isinstance(value, numbers.Real)):
            raise _refuse(name, "a float, or an int that a float holds exactly", value)
    number = float(value)
    return number if math.isfinite(number) else str(number).replace("inf", "Infinity")


def _int(name: str, value: object) -> str:
    if type(value) is not int and (not isinstance(value, numbers.Integral) or isinstance(value, bool)):
        raise _refuse(name, "an int", value)
    if not -(2**63) <= int(value) < 2**63:
        raise _refuse(name, "an int that fits in 64 bits", value, FieldError)
    return str(int(value))


def _decimal(name: str, value: object, precision: int, scale: int) -> str:
    if not isinstance(value, Decimal):
        if not isinstance(value, numbers.Integral) or isinstance(value, bool):
            raise _refuse(name, "a decimal.Decimal or an int", value)
        value = Decimal(int(value))
    if not value.is_finite():
        raise _refuse(name, "a finite Decimal", value, FieldError)
    if value and value.adjusted() >= precision - scale:
        raise FieldError(f"field {name} is {value}, but decimal({precision},{scale}) has only {precision - scale} digits before the point")
    text = f"{value:.{scale}f}"
    if Decimal(text) != value:
        raise FieldError(f"field {name} is {value}, but decimal({precision},{scale}) has only {scale} places; use quantize")
    return text


def _bool(name: str, value: object) -> bool:
    if not isinstance(value, bool):
        raise _refuse(name, "True or False", value)
    return value


def _char(name: str, value: object) -> str:
    if not isinstance(value, str):
        raise _refuse(name, "a str", value)
    # Encoding refuses half of a surrogate pair.
    return value if value.isascii() else value.encode().decode()


def _date(name: str, value: object) -> str:
    if not isinstance(value, date) or isinstance(value, datetime):
        raise _refuse(name, "a datetime.date", value)
    return value.isoformat()


def _datetime(name: str, value: object) -> str:
    if not isinstance(value, datetime):
        raise _refuse(name, "a datetime.datetime", value)
    utc = value if value.utcoffset() is None else value.astimezone(timezone.utc)
    return utc.replace(tzinfo=None).isoformat(timespec="microseconds") + "Z"


def _array(name: str, value: object) -> list[object]:
    if not isinstance(value, (list, tuple)):
        raise _refuse(name, "a list of floats", value)
    return [each if type(each) is float and each - each == 0 else _num(name, each) for each in value]


_SPELLERS = {"num": _num, "int": _int, "bool": _bool, "char": _char, "date": _date, "datetime": _datetime, "array": _array}
