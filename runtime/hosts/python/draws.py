"""Random numbers, draw for draw those of `hosts/typescript/random.ts`."""

from __future__ import annotations

import hashlib
import math
import numbers
import struct
from datetime import date, datetime
from decimal import Decimal
from typing import Optional

from .values import Field, FieldTypeError, checked, plain, show

MASK = 0xFFFFFFFF


class Random:
    """A stream of random numbers, from xoshiro128** by Blackman and Vigna."""

    def __init__(self, a: int, b: int, c: int, d: int) -> None:
        self._state = a, b, c, d
        self._spare: Optional[float] = None

    def bits(self) -> int:
        """The next 32 bits."""
        a, b, c, d = self._state
        fifth = b * 5 & MASK
        c ^= a
        d ^= b
        self._state = a ^ d, b ^ c, c ^ (b << 9 & MASK), (d << 11 | d >> 21) & MASK
        return (fifth << 7 | fifth >> 25) * 9 & MASK

    def uniform(self) -> float:
        """A number between 0 and 1, and never either."""
        return ((self.bits() >> 6) * 2**26 + (self.bits() >> 6) + 0.5) / 2**52

    def normal(self) -> float:
        """A standard normal number, by Marsaglia's polar method."""
        spare, self._spare = self._spare, None
        if spare is not None:
            return spare
        while True:
            x, y = 2 * self.uniform() - 1, 2 * self.uniform() - 1
            square = x * x + y * y
            if square < 1:
                factor = math.sqrt(-2 * _logarithm(square) / square)
                self._spare = y * factor
                return x * factor


def random_for(seed: int, node: str, *key: object) -> Random:
    digest = hashlib.sha256("".join(map(_spelt, (seed, node, *key))).encode()).digest()
    return Random(*struct.unpack_from("<4I", digest))


def _spelt(given: object) -> str:
    part = plain(given)
    if isinstance(part, date):
        part = checked("key", Field("datetime" if isinstance(part, datetime) else "date"), part)
    if isinstance(part, str):
        return f"t{len(part.encode())}:{part}"
    if part is None or isinstance(part, bool):
        return {None: "null;", True: "true;", False: "false;"}[part]
    if isinstance(part, numbers.Integral) or isinstance(part, float) and part.is_integer():
        return f"n{int(part)};"
    if isinstance(part, Decimal):
        digits = f"{part:f}" if part else "0"
        return f"n{digits.rstrip('0').rstrip('.') if '.' in digits else digits};"
    if not isinstance(part, float):
        raise FieldTypeError(f"a key of random must be text, a number, a date, True, False or None, got {show(part)}")
    return "nan;" if part != part else f"f{struct.pack('<d', part).hex()};"


def _logarithm(value: float) -> float:
    doublings = 0
    while value < 0.7071067811865476:
        value *= 2
        doublings += 1
    ratio = (value - 1) / (value + 1)
    total = 0.0
    for odd in range(23, 0, -2):
        total = total * (ratio * ratio) + 1 / odd
    return 2 * ratio * total - doublings * 0.6931471805599453
