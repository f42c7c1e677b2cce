"""Starts the command that came in the wheel."""

from __future__ import annotations

import os
import signal
import subprocess
import sys
from pathlib import Path

PROGRAM = Path(__file__).with_name("bin") / ("ffcheck.exe" if sys.platform == "win32" else "ffcheck")


def environment() -> dict[str, str]:
    """Has engines run in this interpreter, unless the user chose another."""
    return {**os.environ, "FFCHECK_PYTHON": os.environ.get("FFCHECK_PYTHON") or sys.executable}


def main() -> None:
    try:
        if sys.platform == "win32":  # which has no real exec
            signal.signal(signal.SIGINT, signal.SIG_IGN)  # the command gets Ctrl-C too, and writes its results
            sys.exit(subprocess.call(["ffcheck", *sys.argv[1:]], executable=PROGRAM, env=environment()))
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and that would be inherited
        os.execve(PROGRAM, sys.argv, environment())  # replay lines start with argv[0]
    except OSError as error:
        print(f"ffcheck: cannot start {PROGRAM}: {error.strerror}", file=sys.stderr)
        sys.exit(2)
