"""The base classes of Python nodes and their outputs."""

from __future__ import annotations

import difflib
import threading
from typing import Callable, ClassVar, Dict, Generic, List, Optional, Protocol, TypeVar, Union

Json = Union[None, bool, int, float, str, List["Json"], Dict[str, "Json"]]
Input = TypeVar("Input")


class MisuseError(Exception):
    """A wrong use of the node's API. It stops the run even under on_error=reject."""


class Facts(Protocol):
    def set(self, name: str, value: Json) -> None:
        """Sets a fact that the statement declares with setdyn."""

    def get(self, name: str) -> Json:
        """Gets a fact that the statement declares with getdyn or setdyn."""


class Param(Protocol):
    def __call__(self, name: str, fallback: Json = ...) -> Json:
        """Reads a parameter. One that is not set stops the run, unless there is a fallback."""


class Node:
    """What a running node has besides its queues. The process sets these before `__init__`."""

    facts: Facts
    param: Param
    signal: Callable[[str], None]
    waitSignals: Callable[..., None]
    drain: Callable[[], None]
    log: Callable[..., None]


class Cursor(threading.local, Generic[Input]):
    """Holds the row that `worker` has been called with, while that call lasts. No other thread sees it."""

    def __init__(self, refuse: Callable[[str], None]) -> None:
        self.row: Optional[Input] = None
        self.refuse = refuse


class Output(Generic[Input]):
    """An output queue. Assign its fields, then call `Post`."""

    # One attribute for all three, since on a class with __getattr__ every lookup is slow.
    __slots__ = ("_state",)
    _state: tuple[dict[str, object], Cursor[Input], Callable[[bytes], None]]
    _fields: ClassVar[frozenset[str]]

    def __init__(self, cursor: Cursor[Input], send: Callable[[bytes], None]) -> None:
        object.__setattr__(self, "_state", ({}, cursor, send))

    def __setattr__(self, name: str, value: object) -> None:
        if name not in self._fields:
            raise self._unknown(name)
        self._state[0][name] = value

    def __getattr__(self, name: str) -> object:
        """A field reads as what `Post` would send."""
        if name not in self._fields:
            raise self._unknown(name)
        given, cursor, _ = self._state
        return given[name] if name in given else getattr(cursor.row, name, None)

    def _need(self, *copied: str) -> None:
        """Refuses a post that has no row to copy from, and leaves out a field that `worker` would copy."""
        given, cursor, _ = self._state
        left = [name for name in copied if name not in given]
        if left:
            cursor.refuse(
                f"it posted outside worker, where there is no row to copy {', '.join(left)} from; "
                "assign each its value, or None"
            )

    def _unknown(self, name: str) -> AttributeError:
        near = difflib.get_close_matches(name.capitalize(), sorted(self._fields), 1)
        return AttributeError(f"{type(self).__name__} has no field {name}" + (f"; did you mean {near[0]}?" if near else ""))
