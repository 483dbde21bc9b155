"""Recording from inside a script or a notebook."""
from __future__ import annotations

import os
import time
from ctypes import POINTER, c_bool, c_char_p, c_double, c_int, c_uint64

from . import _attach
from ._libraries import RECORDER, Error, Options, c_path, load
from ._report import Report, _ReportOptions

PATIENCE_SECONDS = 10


class _ProfOptions(Options):
    _fields_ = [("folder", c_char_p), ("overhead", c_double), ("max_bytes", c_uint64),
                ("delay_ms", c_uint64), ("duration_ms", c_uint64), ("paused", c_bool),
                ("stacks", c_bool), ("audit", c_bool), ("live_only", c_bool)]


class _Stats(Options):
    _fields_ = [("count", c_uint64), ("times", c_uint64 * 6)]


_recorder = load(RECORDER, {
    "oclap_prof_start": (c_int, POINTER(_ProfOptions)),
    "oclap_prof_stop": (c_int,),
    "oclap_prof_path": (c_char_p,),
    "oclap_prof_error": (c_char_p,),
    "oclap_prof_stats": (c_bool, c_char_p, c_char_p, POINTER(_Stats)),
    "oclap_hook_flush": (c_bool,),
})
_attach.prepare()


def _await_commands() -> None:
    """Waits while commands go on ending. One may never end, if it waits for a user event."""
    stats, ended, since = _Stats(), 0, time.monotonic()
    while _recorder.oclap_hook_flush() and time.monotonic() - since < PATIENCE_SECONDS:
        time.sleep(0.001)
        _recorder.oclap_prof_stats(None, None, stats)
        if stats.count > ended:
            ended, since = stats.count, time.monotonic()


def _recorded_so_far_ns() -> int:
    """Under `oclap run` the file began with the process. Its header has that moment."""
    path = _recorder.oclap_prof_path()
    if "OCLAP_RUN" not in os.environ or not path:
        return 0
    try:
        with open(path, "rb") as file:
            return time.monotonic_ns() - int.from_bytes(file.read(24)[16:], "little")
    except OSError:  # the block still runs, and opening the report then says what is wrong
        return 0


class Profile(Report):
    """Records during its `with` block, and is a Report afterwards. See `profile`."""

    def __init__(self, options: _ProfOptions) -> None:
        super().__init__()
        self._options = options
        self._from_ns = 0

    def __enter__(self) -> Profile:
        _attach.confirm()
        if _recorder.oclap_prof_start(self._options):
            raise Error(_recorder.oclap_prof_error())
        self._from_ns = _recorded_so_far_ns()
        return self

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        try:
            if kind is None:
                _await_commands()
        finally:
            # A recording that was cut short is still read, and its report has the warning.
            _recorder.oclap_prof_stop()
        self._open(_recorder.oclap_prof_path(), _ReportOptions(from_ns=self._from_ns))


def profile(folder: str | os.PathLike[str] | None = None, *, stacks: bool = False,
            audit: bool = False, overhead: float = 0) -> Profile:
    """Records all of this process's OpenCL commands during a `with` block.

    The recording is kept in `folder`, or else in $OCLAP_OUTPUT if that is set. The keywords are
    the options of `oclap run`. At its end the block waits for the commands that are still running.
    """
    return Profile(_ProfOptions(folder=None if folder is None else c_path(folder), stacks=stacks,
                                audit=audit, overhead=overhead))
