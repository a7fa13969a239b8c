"""Finds work that a node has left running, and that could still post."""

from __future__ import annotations

import inspect
import os
import sys
import threading
import traceback
from types import CodeType
from typing import Iterator


def pending_post(user: object) -> str | None:
    """Where another thread is in, or is about to call, a function that posts."""
    others = [thread for thread in threading.enumerate() if thread is not threading.current_thread()]
    if not others:
        return None
    posting = posting_names(user)
    frames = sys._current_frames()
    for thread in others:
        codes = [frame.f_code for frame, _ in traceback.walk_stack(frames[thread.ident])] if thread.ident in frames else []
        calls = [getattr(thread, "_target", None)]
        if isinstance(thread, threading.Timer):
            calls = [] if thread.finished.is_set() else [thread.function]
        for code in codes + [call.__code__ for call in calls if hasattr(call, "__code__")]:
            if is_users(code) and (code.co_name == "Post" or not posting.isdisjoint(names_in(code))):
                return f"{os.path.relpath(code.co_filename)}:{code.co_firstlineno}"
    return None


def posting_names(user: object) -> set[str]:
    """Post, and the name of each function of the playpen that leads to it."""
    holders = [*type(user).__mro__, *sys.modules.values()]
    members = [member for holder in holders for member in list(getattr(holder, "__dict__", {}).values())]
    codes = [member.__code__ for member in members if type(member) is type(names_in) and is_users(member.__code__)]
    names = {"Post"}
    while found := {code.co_name for code in codes if not names.isdisjoint(names_in(code))} - names:
        names |= found
    return names


def names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in filter(inspect.iscode, code.co_consts):
        yield from names_in(inner)


def is_users(code: CodeType) -> bool:
    return code.co_filename.startswith(os.path.join(os.getcwd(), "")) and "site-packages" not in code.co_filename
