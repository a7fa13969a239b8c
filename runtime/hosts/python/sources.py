"""Holds a node to the code that its run began with."""

from __future__ import annotations

import base64
import json
import os
from importlib.machinery import SourceFileLoader


def pin_sources(snapshot: str) -> None:
    """From now on, the playpen's modules come from the snapshot, and never from a later save or from __pycache__."""
    with open(snapshot, encoding="utf-8") as file:
        sources = {os.path.abspath(path): text for path, text in json.load(file).items()}
    get_code = SourceFileLoader.get_code

    def pinned_code(loader: SourceFileLoader, name: str) -> object:
        path = loader.get_filename(name)
        source = sources.get(os.path.abspath(path))
        return get_code(loader, name) if source is None else loader.source_to_code(base64.b64decode(source), path)

    SourceFileLoader.get_code = pinned_code
