"""Reads the fenced blocks of README.md and docs/, and runs a page's as its reader would."""

import os
import re
import select
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from harness.tarn import EXECUTABLE, REPOSITORY, TIMEOUT

PAGES = {path.name: path for path in [REPOSITORY / "README.md", *REPOSITORY.glob("docs/*.md")]}
FENCE = re.compile(r"^( *)```(\w*)\n(.*?)^ *```$", re.S | re.M)
HEADING = re.compile(r"^#+ (.+)$", re.M)
RUNNABLE = {"sh", "console", "sql", "python"}

# By page and by words that only that block has, with the reason. Blocks of `./dev` commands are
# not run either.
NOT_RUN = {
    ("access.md", "--oidc-issuer"): "needs a provider, as in tests/server/test_oidc.py",
    ("compaction.md", "--executor spark"): "needs a cluster, as in test_spark_executor.py",
    ("compatibility.md", "-- Flink"): "Flink is not installed",
    ("tables.md", "spark-sql"): "slow to start; tests/interop opens that catalog in Spark",
}


@dataclass(frozen=True)
class Block:
    page: str
    heading: str
    language: str
    text: str

    @property
    def is_for_developers(self):
        return all(line.startswith(("./dev", "TARN=")) for line in self.text.splitlines())

    @property
    def has_to_run(self):
        is_listed = any(page == self.page and words in self.text for page, words in NOT_RUN)
        return self.language in RUNNABLE and not is_listed and not self.is_for_developers


def prose(text):
    return FENCE.sub("", text)


def blocks(page):
    text = PAGES[page].read_text()
    return [
        Block(page, HEADING.findall(prose(text[: found.start()]))[-1], found[2], found[3])
        for found in FENCE.finditer(text)
    ]


def transcript(text):
    """A console block's commands, and the lines of output that it shows."""
    command = re.compile(r"^\$ ((?:.*\\\n)*.*\n)", re.M)
    shown = [line for line in command.sub("", text).splitlines() if line not in ("", "…")]
    return "".join(command.findall(text)), shown


def assert_shows(output, lines):
    rest = iter(output.splitlines())
    for line in lines:
        assert line in rest, f"the page shows\n{line}\nbut the output is\n{output}"


def assert_stays_here(text, folder, env, own):
    """`text` names no path outside `folder`, and no address but the loopback ones in `own`."""
    text = re.sub(r"\s# .*", "", text)
    own = set(re.findall(r"127\.0\.0\.1:\d+", own))
    named = re.findall(r"\b(?!s3:|sqlite:)\w+://(?:\w+@)?([^/\s'\"]+)", text)
    named += re.findall(r"\b(?:localhost\b|\d+\.\d+\.\d+\.\d+)(?::\d+)?", text)
    # An e-mail address is only data.
    named += re.findall(r"(?<![@\w.-])[\w.-]*\.(?:com|org|net|io)\b", text)
    paths = re.findall(r"(?:[\s='\"]|sqlite:(?:///)?)(/\w[^\s'\"]*)", text)
    foreign = (set(named) - own) | {path for path in paths if not path.startswith(str(folder))}
    foreign |= set(re.findall(r"^INSTALL .*", text, re.M))
    if re.search(r"s3://|\bglue\b", text) and env.get("AWS_ENDPOINT_URL", "")[7:] not in own:
        foreign.add("AWS")
    assert not foreign, f"substitute {sorted(foreign)} in\n{text}"


class Page:
    """A page's blocks, run in order in the folder of `tarn`. Leaving fails if any is left.

    `table` maps the page's example hosts, folders and placeholders to the test's own, and `store`
    is what stands for AWS. The variables that a block exports last, as in a terminal.
    """

    def __init__(self, tarn, name, table=None, store=None):
        self.tarn, self.name, self.table = tarn, name, table or {}
        self.waiting = [block for block in blocks(name) if block.has_to_run]
        programs = tarn.directory / "bin"
        programs.mkdir()
        (programs / "tarn").symlink_to(EXECUTABLE)
        path = f"{programs}:{os.environ['PATH']}"
        self.env = tarn.environment({"PATH": path, "TARN_WAREHOUSE": None, "no_proxy": "*"})
        self.endpoint = store.endpoint if store else ""
        if store:
            tarn.env |= store.environment | {"AWS_ENDPOINT_URL": store.endpoint}
            self.env |= tarn.env

    def __enter__(self):
        return self

    def __exit__(self, error, *_):
        assert error or not self.waiting, f"not run: {self.waiting}"

    def substitute(self, text):
        """In one pass, and the longest first."""
        if keys := sorted(self.table, key=len, reverse=True):
            text = re.sub("|".join(map(re.escape, keys)), lambda m: str(self.table[m[0]]), text)
        return text

    def checked(self, text):
        own = " ".join(map(str, [*self.table.values(), self.endpoint, "127.0.0.1:0"]))
        assert_stays_here(text, self.tarn.directory, self.env, own)
        return text

    def save(self, heading, file):
        """Writes the YAML under a heading to a file."""
        (block,) = (b for b in blocks(self.name) if (b.heading, b.language) == (heading, "yaml"))
        path = self.tarn.directory / file
        path.parent.mkdir(exist_ok=True)
        path.write_text(self.checked(self.substitute(block.text)))

    def take(self, heading):
        """The next block's language, its commands, and the output that it shows."""
        block = self.waiting.pop(0)
        assert block.heading == heading
        text = self.substitute(block.text)
        commands, shown = transcript(text) if block.language == "console" else (text, [])
        return block.language, self.checked(commands), shown

    def run(self, heading, status=0, then=""):
        """Runs the next block and `then`, and returns what they print on either stream."""
        language, text, shown = self.take(heading)
        text += then
        if language == "sql":
            command = ["tarn", "sql", text]
        elif language == "python":
            command = [sys.executable, "-c", text]
        else:
            text = re.sub(r"^(.*?) +# fails\b.*", r"if \1; then exit 99; fi", text, flags=re.M)
            command = self._shell(text)
        with self._started(command, subprocess.STDOUT) as process:
            output = process.communicate(timeout=TIMEOUT)[0]
        assert process.returncode == status, f"{text}\n{output}"
        assert_shows(output, shown)
        return output

    @contextmanager
    def serve(self, heading):
        """Runs the next block, which ends in `tarn serve`, and gives the server's URL."""
        _, text, shown = self.take(heading)
        before, options = re.split(r"^tarn serve", text, flags=re.M)
        listen = "" if "--listen" in options else " --listen 127.0.0.1:0"
        command = self._shell(f"{before}keep\nexec tarn serve{listen}{options}")
        log = self.tarn.directory / "serve.log"
        with log.open("w") as errors, self._started(command, errors) as process:
            output = ""
            while not (found := re.search(r"Serving .* at (\S+)\n", output)):
                assert select.select([process.stdout], [], [], TIMEOUT)[0], log.read_text()
                more = os.read(process.stdout.fileno(), 1 << 16)
                assert more, output + log.read_text()
                output += more.decode()
            self._inherit()
            yield found[1]
            process.terminate()
            output += process.communicate(timeout=TIMEOUT)[0]
        assert process.returncode == 0, log.read_text()
        assert_shows(output, [line.replace("http://127.0.0.1:8181", found[1]) for line in shown])

    def _shell(self, text):
        keep = f"keep() {{ env -0 > '{self.tarn.directory}/.exported'; }}; trap keep EXIT"
        return ["bash", "-e", "-o", "pipefail", "-c", f"{keep}\n{text}"]

    def _inherit(self):
        if (file := self.tarn.directory / ".exported").exists():
            self.env = dict(entry.split("=", 1) for entry in file.read_text().split("\0")[:-1])
            file.unlink()

    @contextmanager
    def _started(self, command, stderr):
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": stderr}
        options = {"cwd": self.tarn.directory, "env": self.env, "encoding": "utf-8"}
        with subprocess.Popen(command, start_new_session=True, **streams, **options) as process:
            try:
                yield process
            finally:
                if process.poll() is None:
                    with suppress(ProcessLookupError):
                        os.killpg(process.pid, signal.SIGKILL)
        self._inherit()
