"""Recordings, read through the library behind `oclap report`."""
from __future__ import annotations

import csv
import ctypes
import functools
import html
import io
import json
import os
import re
import threading
import weakref
from collections.abc import Mapping
from ctypes import POINTER, c_char_p, c_int, c_uint64, c_void_p
from typing import Any

from . import _libraries
from ._libraries import Error, Options, c_path, c_text

TEXT, JSON, HTML, CSV = range(4)
TEXT_COLUMNS = {"name", "kind", "region", "state", "operation", "global_size", "local_size",
                "device", "program"}


class _ReportOptions(Options):
    _fields_ = [("regions", POINTER(c_char_p)), ("frame_at", c_char_p), ("from_ns", c_uint64),
                ("to_ns", c_uint64)]


@functools.cache
def _library() -> ctypes.CDLL:
    return _libraries.load("liboclap-report.so.0", {
        "oclap_report_open": (c_void_p, c_char_p, POINTER(_ReportOptions)),
        "oclap_report_error": (c_char_p, c_void_p),
        "oclap_report_string": (c_char_p, c_void_p, c_int),
        "oclap_report_close": (None, c_void_p),
    })


def _cell(column: str, text: str) -> Any:
    if column in TEXT_COLUMNS:
        return re.sub("^'(?= *[-+=@])", "", text)  # the apostrophe is for spreadsheets
    return int(text) if text else None


class Report:
    """An analysed recording. It prints as `oclap report` does, and shows as a page in Jupyter."""

    def __init__(self) -> None:
        self._handle: int | None = None
        self._lock = threading.Lock()

    def _open(self, path: bytes, options: _ReportOptions | None = None) -> None:
        library = _library()
        handle = library.oclap_report_open(path, options)
        weakref.finalize(self, library.oclap_report_close, handle).atexit = False
        if error := library.oclap_report_error(handle):
            raise Error(error)
        self._handle = handle

    def _render(self, form: int) -> str:
        if self._handle is None:
            raise Error("a profile can be read once its `with` block has ended")
        with self._lock:
            text: bytes | None = _library().oclap_report_string(self._handle, form)
            if text is None:
                raise Error(_library().oclap_report_error(self._handle))
        return text.decode(errors="replace")

    def __repr__(self) -> str:
        return self._render(TEXT).rstrip("\n") if self._handle else "<oclap profile, not ended>"

    def _repr_html_(self) -> str | None:
        """The page, in a frame that keeps its script and styles away from the notebook's."""
        if self._handle is None:
            return None
        return (f'<iframe sandbox="allow-scripts" srcdoc="{html.escape(self.html())}" '
                'title="oclap report" style="width: 100%; height: 720px; border: 0"></iframe>')

    def html(self) -> str:
        """The page of `oclap report --html`."""
        return self._render(HTML)

    def json(self) -> dict[str, Any]:
        """What `oclap report --json` prints, parsed."""
        data: dict[str, Any] = json.loads(self._render(JSON))
        return data

    def rows(self) -> list[dict[str, Any]]:
        """A row for each command, for pandas.DataFrame.

        The columns are those of `oclap export --format csv` and `exec_ns`, which is start to end.
        """
        rows = [{column: _cell(column, text) for column, text in row.items()}
                for row in csv.DictReader(io.StringIO(self._render(CSV), newline=""))]
        for row in rows:
            row["exec_ns"] = None if row["end"] is None else row["end"] - row["start"]
        return rows


def load(path: str | os.PathLike[str], *, regions: Mapping[str, str] | None = None,
         frame_at: str | None = None) -> Report:
    """Opens a recording. `regions` maps names to globs, as `--region NAME=GLOB` does."""
    pairs = [c_text(f"{name}={glob}") for name, glob in (regions or {}).items()]
    report = Report()
    report._open(c_path(path), _ReportOptions(regions=(c_char_p * (len(pairs) + 1))(*pairs),
                                              frame_at=c_text(frame_at) if frame_at else None))
    return report
