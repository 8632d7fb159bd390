"""Runs the simulation, whose sources are in tests/simulation."""

import subprocess
from dataclasses import dataclass

from harness.tarn import REPOSITORY

BUILD = REPOSITORY / "build/release"


@dataclass
class Result:
    status: int
    lines: list

    @property
    def failures(self):
        return [line for line in self.lines if " FAILS: " in line]

    @property
    def tally(self):
        """How often each thing happened."""
        pairs = (line[6:].split(" = ") for line in self.lines if line.startswith("tally "))
        return {what: int(count) for what, count in pairs}

    def assert_holds(self):
        assert self.failures == [], "replay one with tarn_simulation --trace SEED SEED"
        assert self.status == 0, f"it ended after: {self.lines[-1:]}"


def simulate(*arguments, executable=BUILD / "tarn_simulation"):
    command = [executable, *map(str, arguments)]
    # The limit only ends a hang. In a full run this gets just the CPU that other suites leave.
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True, timeout=3600)
    return Result(done.returncode, done.stdout.splitlines())
