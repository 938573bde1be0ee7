"""The page: its markup, style, scripts and data, joined into one file that works offline."""

from __future__ import annotations

import base64
import gzip
import html
import json
from importlib import resources
from string import Template

from .records import Records

SCRIPTS = ["data", "camera", "view", "lists", "explain", "marking", "quiz", "address", "controls"]


def page(records: Records) -> str:
    script = "\n".join(_read(f"{name}.js") for name in SCRIPTS)
    parts = {"style": _read("page.css"), "script": script, "data": _packed(records)}
    return Template(_read("page.html")).substitute(parts)


def notebook_cell(page: str, still: str) -> str:
    """The page in a frame, so that two cannot interfere, and under the frame a still in SVG.

    A notebook that is not trusted removes the frame, and so uncovers the still.
    """
    encoded = base64.b64encode(still.encode()).decode()
    return Template(_read("notebook.html")).substitute(page=html.escape(page), still=encoded)


def _read(name: str) -> str:
    return (resources.files(__package__) / name).read_text("utf-8")


def _packed(records: Records) -> str:
    """A line of JSON for the index and for each record, compressed. data.js reads it."""
    encode = json.JSONEncoder(separators=(",", ":"), ensure_ascii=False).encode
    lines, extents = [""], {}
    for name, table in records.tables.items():
        start = len(lines)
        lines += map(encode, table)
        extents[name] = start, len(lines) - start
    lines[0] = encode(records.index | {"tables": extents})
    packed = gzip.compress("\n".join(lines).encode(), compresslevel=6, mtime=0)
    return base64.b64encode(packed).decode()
