"""Runs a command and writes its wall time and peak memory to a file: launcher.py FILE COMMAND…

Linux starts a child's peak memory at its parent's, so a benchmark that holds data cannot measure
its own children. This process is small enough not to matter.
"""

import os
import sys
import time

if __name__ == "__main__":
    report, *command = sys.argv[1:]
    start = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawn(command[0], command, os.environ), 0)
    seconds = time.perf_counter() - start
    with open(report, "w") as file:
        file.write(f"{seconds} {usage.ru_maxrss * 1024}")
    code = os.waitstatus_to_exitcode(status)
    sys.exit(code if code >= 0 else 128 - code)
