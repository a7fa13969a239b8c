"""Finds which of `worker`, `group` and `batch` a node has, and refuses a method that would never run."""

from __future__ import annotations

import inspect
import re

SIGNATURES = {"worker": ("threadNum", "input"), "group": ("rows",), "batch": ("rows",)}


def method_of(kind: type, start: dict, refusal: type[Exception]) -> str:
    """The name of the method that takes the node's first input."""
    has = [name for name in SIGNATURES if callable(getattr(kind, name, None)) and (start["hasInput"] or name == "worker")]
    if start["by"]:
        name, why = "group", "by="
    elif start["takesTables"]:
        name, why = "batch", "batch"
    else:
        name, why = "batch" if "batch" in has and "worker" not in has else "worker", ""
    if why and ("worker" in has or name not in has):
        raise refusal(f"its statement has {why}, so it needs {name}(self, rows) in place of worker")
    if has == ["group"] and name == "worker":
        raise refusal("it has a method group, which is never called; add by= to its statement, or write worker")
    if name == "batch" and start["rejects"]:
        raise refusal("on_error=reject sets single rows aside, so it cannot go with batch")
    for method in (getattr(kind, each, None) for each in ("init", name, "term")):
        # Calling one of these only makes an object, so its body would never run.
        if inspect.iscoroutinefunction(method) or inspect.isgeneratorfunction(method):
            raise refusal(f"{method.__name__} must be a plain method, with no async or yield")
    if name in has:
        try:
            inspect.signature(getattr(kind.__new__(kind), name)).bind(*SIGNATURES[name])
        except TypeError:
            raise refusal(f"its {name} must be: def {name}(self, {', '.join(SIGNATURES[name])})") from None
    for own in dir(kind):
        meant = "worker" if re.fullmatch("w[orke]{3,5}s?", own.lower()) else own.lower()
        if meant in ("init", name, "term") and not hasattr(kind, meant) and callable(getattr(kind, own)):
            raise refusal(f"it has a method {own}, which is never called; did you mean {meant}?")
    return name


def asks_for_table(method: object) -> bool:
    """Whether a method's argument is annotated as a pyarrow table."""
    hints = getattr(method, "__annotations__", {})
    return any(re.search(r"\bTable\b", str(hint)) for name, hint in hints.items() if name != "return")
