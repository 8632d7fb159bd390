"""Ends a process that a test has started, as the crash of its machine would."""

import os
import signal
from contextlib import suppress
from pathlib import Path


def descendants(pid):
    children = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            if int(stat.read_text().rpartition(")")[2].split()[1]) == pid:
                children.append(int(stat.parent.name))
    return [each for child in children for each in (child, *descendants(child))]


def kill_with_descendants(pid):
    os.kill(pid, signal.SIGSTOP)
    for each in (*descendants(pid), pid):
        with suppress(ProcessLookupError):
            os.kill(each, signal.SIGKILL)
