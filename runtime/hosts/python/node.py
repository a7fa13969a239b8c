"""The base classes of Python nodes, their rows and their outputs."""

from __future__ import annotations

import difflib
import threading
from typing import TYPE_CHECKING, Callable, ClassVar, Dict, Generic, Iterator, List, Optional, Protocol, TypeVar, Union

from .draws import Random
from .values import Field, checked

if TYPE_CHECKING:
    import pyarrow

Json = Union[None, bool, int, float, str, List["Json"], Dict[str, "Json"]]
Input = TypeVar("Input")
Item = TypeVar("Item", covariant=True)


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


class Side(Protocol[Item]):
    """A side input. It can be read once: row by row, or as a table."""

    def __iter__(self) -> Iterator[Item]: ...

    def table(self) -> pyarrow.Table: ...


class Group(List[Input]):
    """The rows of one key, of which there is at least one."""

    __slots__ = ("table",)
    table: Callable[[], pyarrow.Table]


class Node:
    """What a running node has besides its queues. The process sets these before `__init__`."""

    facts: Facts
    param: Param
    signal: Callable[[str], None]
    waitSignals: Callable[..., None]
    drain: Callable[[], None]
    log: Callable[..., None]
    random: Callable[..., Random]


class Row:
    """A row of a table. It notes any assignment, since otherwise a post need not send the fields that it copies."""

    __slots__ = ("_is_changed",)
    _fields: ClassVar[dict[str, Field]]

    def __setattr__(self, name: str, value: object) -> None:
        object.__setattr__(self, name, value)
        object.__setattr__(self, "_is_changed", True)

    def __repr__(self) -> str:
        return f"{type(self).__name__}(" + ", ".join(f"{name}={getattr(self, name, None)!r}" for name in self._fields) + ")"


class Cursor(threading.local, Generic[Input]):
    """Holds the row that `worker` has been called with, while that call lasts. No other thread sees it."""

    def __init__(self, refuse: Callable[[str], None]) -> None:
        self.row: Optional[Input] = None
        # In `group`: its rows as they came, and the fields of its key.
        self.group: Optional[List[Input]] = None
        self.key: List[str] = []
        self.refuse = refuse


class Output(Generic[Input]):
    """An output queue. Assign its fields, then call `Post`."""

    __slots__ = ("_given", "_cursor", "_frame", "Post")
    _fields: ClassVar[dict[str, Field]]
    _copied: ClassVar[list[str]]

    Post: Callable[..., None]
    """Sends a new row, and clears the assignments. Other fields are copied from the input row, or are missing. In `group`, pass the row to copy."""

    def __init__(self, cursor: Cursor[Input], send: Callable[[Optional[Input], dict[str, object], int], None], frame: Callable[[object, bool], None]) -> None:
        # On a class with __getattr__ every lookup is slow, so Post has all that it needs at hand.
        given: dict[str, object] = {}
        fields, copied = self._fields, self._copied
        floats = {name: float for name, field in fields.items() if field.type == "num" and field.min is None and field.max is None}
        required = [name for name, field in fields.items() if field.required]
        # A list can change with no assignment.
        lists = [name for name in copied if fields[name].type == "array"]

        def Post(source: Optional[Input] = None) -> None:
            row, size = cursor.row, 16
            try:
                if source is not None or cursor.group is not None:
                    row = self._choose(source)
                elif row is None:
                    self._need(copied)
                if row is not None and (row._is_changed or lists):
                    for name in (copied if row._is_changed else lists):
                        given.setdefault(name, getattr(row, name, None))
                for name in required:
                    if row is None or name not in row._fields:
                        given.setdefault(name)
                    elif not row._fields[name].required:
                        given.setdefault(name, getattr(row, name, None))
                for name, value in given.items():
                    if type(value) is not floats.get(name) or value - value:
                        value = given[name] = checked(name, fields[name], value)
                        size += len(value) * 8 if type(value) is list else len(value) if isinstance(value, str) else 0
                send(row, given.copy(), size + 16 * len(given))
            finally:
                given.clear()

        for name, value in (("_given", given), ("_cursor", cursor), ("_frame", frame), ("Post", Post)):
            object.__setattr__(self, name, value)

    def PostColumns(self, /, **columns: object) -> None:
        """Sends the rows that `batch` or `group` was given, with these columns set. Columns have their fields' own names."""
        self._frame(columns, True)

    def PostFrame(self, frame: object) -> None:
        """Sends the rows of a data frame from pandas, polars or pyarrow. It copies nothing, so a field with no column is missing."""
        self._frame(frame, False)

    def _choose(self, source: Optional[Input]) -> Input:
        """The row that a post in `group` copies."""
        cursor = self._cursor
        if cursor.group is None or not (source is None or isinstance(source, Row)):
            raise MisuseError("Post takes a row only in group, and only a row of the input")
        left = [] if source else [name for name in self._copied if name not in self._given and name not in cursor.key]
        if left:
            raise MisuseError(f"the key does not say which row to copy {', '.join(left)} from; assign each its value, or pass a row: Post(row)")
        return source or cursor.group[0]

    def __setattr__(self, name: str, value: object) -> None:
        if name not in self._fields:
            raise self._unknown(name)
        self._given[name] = value

    def __getattr__(self, name: str) -> object:
        """A field reads as what `Post` would send."""
        if name not in self._fields:
            raise self._unknown(name)
        return self._given[name] if name in self._given else getattr(self._cursor.row, name, None)

    def _need(self, copied: list[str]) -> None:
        """Refuses a post that has no row to copy from, and leaves out a field that `worker` would copy."""
        left = [name for name in copied if name not in self._given]
        if left:
            self._cursor.refuse(
                f"it posted outside worker, where there is no row to copy {', '.join(left)} from; "
                "assign each its value, or None"
            )

    def _unknown(self, name: str) -> AttributeError:
        near = difflib.get_close_matches(name.capitalize(), sorted(self._fields), 1)
        return AttributeError(f"{type(self).__name__} has no field {name}" + (f"; did you mean {near[0]}?" if near else ""))
