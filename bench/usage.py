"""What a running process has used so far."""

import contextlib
import os
from pathlib import Path


def _seconds_in(stat: str) -> float:
    fields = stat.rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def cpu_seconds(pid: int) -> float:
    return _seconds_in(Path(f"/proc/{pid}/stat").read_text())


def thread_cpu_seconds(pid: int, name: str) -> float:
    """Of the living threads that have this in their name."""
    stats = []
    for thread in Path(f"/proc/{pid}/task").iterdir():
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            stats.append((thread / "stat").read_text())
    return sum(_seconds_in(stat) for stat in stats if name in stat)


def peak_mib(pid: int) -> float:
    """The most that was ever resident."""
    return int(Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0]) / 1024
