"""The scripts of `tarn completion`, in the shells themselves."""

import os
import pty
import re
import select
import subprocess

import pytest

from harness.tarn import EXECUTABLE, TIMEOUT

# What is typed before Tab, and what its last word becomes.
CASES = {
    "tarn vac": "vacuum",
    "tarn pipeline rest": "rest",
    "tarn pipeline resu": "resume",
    "tarn --json migrate back": "backfill",
    "tarn --warehouse pipeline vac": "vacuum",
    "tarn --wareh": "--warehouse",
    "tarn vacuum db.t --dry": "--dry-run",
    "tarn pipeline status --wareh": "--warehouse",
    "tarn sql --dry": "--dry",
    "tarn load db.t row": "rows.csv",
    "tarn --config vac": "vacant.toml",
}

SETUP = {
    "bash": "source <(tarn completion bash)",
    "zsh": "autoload -U compinit; compinit -u -D; source <(tarn completion zsh)",
    # As installed: compinit finds the file, and loads it at the first Tab.
    "zsh from fpath": "tarn completion zsh > ~/_tarn; fpath=(~ $fpath); "
    "autoload -U compinit; compinit -u -D",
}


@pytest.fixture
def place(tmp_path):
    """Popen's options for a shell with tarn on its PATH, in a folder with two files."""
    for folder in ("bin", "home", "work"):
        (tmp_path / folder).mkdir()
    (tmp_path / "bin/tarn").symlink_to(EXECUTABLE)
    for name in ("rows.csv", "vacant.toml"):
        (tmp_path / "work" / name).touch()
    env = {"PATH": f"{tmp_path / 'bin'}:{os.environ['PATH']}", "HOME": str(tmp_path / "home")}
    return {"cwd": tmp_path / "work", "env": env | {"TERM": "dumb", "INPUTRC": os.devnull}}


class Terminal:
    def __init__(self, command, place):
        self.fd, inner = pty.openpty()
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), inner)
        self.process = subprocess.Popen(["setsid", "--ctty", *command], **pipes, **place)
        os.close(inner)

    def enter(self, keys):
        """What the shell prints up to its next prompt."""
        os.write(self.fd, f"{keys}\n".encode())
        output = b""
        # A redrawn line repeats the prompt, so it counts only after the command's own mark.
        while not re.search(rb"<<.*>>.*ready:", output, re.DOTALL):
            assert select.select([self.fd], [], [], TIMEOUT)[0], output
            output += os.read(self.fd, 4096)
        return output.decode()

    def close(self):
        self.process.kill()
        self.process.wait()
        os.close(self.fd)


@pytest.mark.parametrize("shell", SETUP)
def test_tab_completes_commands_options_and_else_file_names(place, shell):
    command = ["bash", "--norc", "--noprofile", "-i"] if shell == "bash" else ["zsh", "-f", "-i"]
    terminal = Terminal(command, place)
    try:
        # The quotes keep the terminal's echo from looking like the output.
        terminal.enter(f"""PS1=rea''dy:; show() {{ echo "<""<$*>"">"; }}; {SETUP[shell]}; show""")
        # Ctrl-A goes to the line's start, to print the line and not run it.
        lines = {typed: terminal.enter(f"{typed}\t\x01show ") for typed in CASES}
    finally:
        terminal.close()
    assert {typed: re.search("<<(.*)>>", text)[1] for typed, text in lines.items()} == {
        typed: f"{typed.rpartition(' ')[0]} {word}" for typed, word in CASES.items()
    }


def test_fish_offers_commands_options_and_else_file_names(place):
    expected = {typed: [] if typed.endswith(word) else [word] for typed, word in CASES.items()}
    expected["tarn completion "] = ["bash", "fish", "zsh"]
    script = """tarn completion fish | source
                for line in $argv; echo (complete --do-complete $line | cut -f1); end"""
    command = ["fish", "--no-config", "--command", script, *expected]
    output = subprocess.check_output(command, text=True, timeout=TIMEOUT, **place)
    assert dict(zip(expected, map(str.split, output.splitlines()), strict=True)) == expected
