"""Table loads and durable commits per second, beside the REST server of Iceberg's test fixtures."""

import contextlib
import http.client
import itertools
import json
import os
import statistics
import subprocess
import sys
import time
import urllib.parse
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pyiceberg.io.pyarrow import PyArrowFileIO
from pyiceberg.manifest import write_manifest_list

from bench import harness, http_load
from bench.harness import MIB, Verdict, progress
from bench.http_load import Load, Script

TABLES = 96
COLUMNS = 20
SNAPSHOTS = 20
CONNECTIONS = 16
SECONDS = 5
WARM_UP_SECONDS = 30
STARTS = 5
# As many digits as a random id has.
FIRST_SNAPSHOT_ID = 4 * 10**18


@dataclass
class Table:
    """A table, and how many commits to it the server has acknowledged."""

    name: str
    manifest_list: str
    commits: int = 0

    @property
    def path(self) -> str:
        return f"/namespaces/db/tables/{self.name}"

    def next_commit(self) -> dict[str, Any]:
        """Adds a snapshot and expires the oldest, so that a faster server gets no larger table."""
        number = self.commits + 1
        snapshot_id = FIRST_SNAPSHOT_ID + number
        parent = snapshot_id - 1 if self.commits else None
        counts = ("data-files", "records", "files-size")
        snapshot = {
            "snapshot-id": snapshot_id,
            **({"parent-snapshot-id": parent} if parent else {}),
            "sequence-number": number,
            "timestamp-ms": time.time_ns() // 10**6,
            "manifest-list": self.manifest_list,
            "schema-id": 0,
            "summary": {"operation": "append"}
            | {f"{kind}-{count}": "0" for kind in ("added", "total") for count in counts},
        }
        main = {"ref-name": "main", "type": "branch", "snapshot-id": snapshot_id}
        updates: list[dict[str, Any]] = [
            {"action": "add-snapshot", "snapshot": snapshot},
            {"action": "set-snapshot-ref", **main},
        ]
        if number > SNAPSHOTS:
            updates.append(
                {"action": "remove-snapshots", "snapshot-ids": [snapshot_id - SNAPSHOTS]}
            )
        requirement = {"type": "assert-ref-snapshot-id", "ref": "main", "snapshot-id": parent}
        return {"requirements": [requirement], "updates": updates}

    def is_described_by(self, reply: bytes) -> bool:
        metadata = json.loads(reply)["metadata"]
        newest = FIRST_SNAPSHOT_ID + self.commits
        ids = sorted(snapshot["snapshot-id"] for snapshot in metadata["snapshots"])
        return (
            metadata["current-snapshot-id"] == newest
            and ids == list(range(newest - SNAPSHOTS + 1, newest + 1))
            and len(metadata["schemas"][0]["fields"]) == COLUMNS
        )


@dataclass
class Server:
    """A catalog server, which prints its address as one line of JSON once it listens."""

    name: str
    command: Sequence[str | Path]
    folder: Path
    prefix: str
    tables: list[Table] = field(default_factory=list)
    headers: dict[str, str] = field(default_factory=dict)

    def start(self) -> float:
        """The seconds from launching the process to its first answer."""
        self.folder.mkdir(exist_ok=True)
        log = self.folder.with_suffix(".log")
        start = time.perf_counter()
        with log.open("a") as stderr:
            self.process = subprocess.Popen(self.command, stdout=subprocess.PIPE, stderr=stderr)
        assert self.process.stdout
        if not (line := self.process.stdout.readline()):
            sys.exit(f"{self.name} did not start:\n{log.read_text()[-3000:]}")
        self.port = int(json.loads(line)["url"].rpartition(":")[2])
        if (credential := self.folder / "admin.credential").exists():
            self.sign_in(*credential.read_text().strip().split(":"))
        self.call("GET", "/config")
        return time.perf_counter() - start

    def kill(self) -> None:
        self.process.kill()
        self.process.communicate()

    def sign_in(self, name: str, secret: str) -> None:
        form = {"grant_type": "client_credentials", "client_id": name, "client_secret": secret}
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port)) as connection:
            connection.request(
                "POST",
                f"{self.prefix}/oauth/tokens",
                urllib.parse.urlencode(form),
                {"Content-Type": "application/x-www-form-urlencoded"},
            )
            token = json.load(connection.getresponse())["access_token"]
        self.headers = {"Authorization": f"Bearer {token}"}

    def request(self, method: str, path: str, document: object = None) -> bytes:
        body = "" if document is None else json.dumps(document)
        headers = self.headers | {"Host": f"127.0.0.1:{self.port}"}
        if body:
            headers |= {"Content-Type": "application/json", "Content-Length": str(len(body))}
        lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        return f"{method} {self.prefix}{path} HTTP/1.1\r\n{lines}\r\n{body}".encode()

    def call(self, method: str, path: str, document: object = None) -> bytes:
        replies = []

        def script() -> Script:
            replies.append((yield self.request(method, path, document)))

        http_load.run(self.port, [script()])
        return replies[0]

    def resident_mib(self) -> float:
        pages = Path(f"/proc/{self.process.pid}/statm").read_text().split()[1]
        return int(pages) * os.sysconf("SC_PAGE_SIZE") / MIB

    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


@dataclass(frozen=True)
class Run:
    load: Load
    server_seconds: float


@contextlib.contextmanager
def running_servers(scratch: Path) -> Iterator[tuple[Server, Server]]:
    ours, theirs, classes = scratch / "tarn", scratch / "reference", scratch / "classes"
    jars = f"{os.environ['TARN_KIT']}/*"
    source = Path(__file__).with_name("ReferenceServer.java")
    subprocess.run(["javac", "-proc:none", "-cp", jars, "-d", classes, source], check=True)
    serve = [os.environ["TARN"], "serve", "--json", "--listen", "127.0.0.1:0", "--warehouse"]
    java = ["java", "-cp", f"{classes}:{jars}", "ReferenceServer"]
    servers = (
        Server("Tarn", [*serve, ours], ours, "/iceberg/v1"),
        Server("Iceberg's fixture", [*java, theirs], theirs, "/v1"),
    )
    with contextlib.ExitStack() as stack:
        for server in servers:
            stack.callback(server.kill)
            server.start()
        yield servers


def create_tables(server: Server, count: int) -> None:
    types = ("long", "string", "double", "timestamptz")
    columns = [
        {"id": n + 1, "name": f"column_{n}", "type": types[n % len(types)], "required": False}
        for n in range(COLUMNS)
    ]
    definition = {
        "schema": {"type": "struct", "schema-id": 0, "fields": columns},
        # Spelled out so that each server's defaults cannot tilt the comparison.
        "properties": {
            "format-version": "2",
            "write.metadata.previous-versions-max": str(SNAPSHOTS),
            "write.metadata.delete-after-commit.enabled": "false",
        },
    }
    server.call("POST", "/namespaces", {"namespace": ["db"]})
    for name in (f"t{n}" for n in range(count)):
        reply = server.call("POST", "/namespaces/db/tables", {"name": name, **definition})
        path = f"{json.loads(reply)['metadata']['location']}/metadata/snap-empty.avro"
        with write_manifest_list(2, PyArrowFileIO().new_output(path), 0, None, 0, "null"):
            server.tables.append(Table(name, path))
    commit(server, rounds=SNAPSHOTS)


def commit(server: Server, seconds: float = 600, rounds: int = 10**6) -> Load:
    """Each connection has tables of its own, so no commit conflicts."""

    def script(tables: list[Table]) -> Script:
        for table in itertools.islice(itertools.cycle(tables), rounds * len(tables)):
            yield server.request("POST", table.path, table.next_commit())
            table.commits += 1

    scripts = [script(server.tables[n::CONNECTIONS]) for n in range(CONNECTIONS)]
    return http_load.run(server.port, scripts, seconds)


def load(server: Server, seconds: float) -> Load:
    """Every reply has to equal, byte for byte, one that was parsed and checked beforehand."""
    exchanges = []
    for table in server.tables:
        reply = server.call("GET", table.path)
        if not table.is_described_by(reply):
            sys.exit(f"{server.name} does not serve {table.name} as it was committed")
        exchanges.append((server.request("GET", table.path), reply))

    def script(first: int) -> Script:
        for request, expected in itertools.cycle(exchanges[first:] + exchanges[:first]):
            if (yield request) != expected:
                sys.exit(f"{server.name} gave two different answers to {request.split()[1]!r}")

    scripts = [script(n * len(exchanges) // CONNECTIONS) for n in range(CONNECTIONS)]
    return http_load.run(server.port, scripts, seconds)


def compare(
    servers: Sequence[Server], work: Callable[[Server, float], Load], scale: float, runs: int
) -> list[Run]:
    """Each server's run with the median rate, after a warm-up. The servers take turns."""
    results: list[list[Run]] = [[] for _ in servers]
    for server in servers:
        progress(f"{server.name}: warming up to {work.__name__}")
        work(server, WARM_UP_SECONDS * scale)
    for _, (server, result) in itertools.product(range(runs), zip(servers, results, strict=True)):
        progress(f"{server.name}: {work.__name__}")
        before = server.cpu_seconds()
        result.append(Run(work(server, SECONDS * scale), server.cpu_seconds() - before))
    return [sorted(result, key=lambda run: run.load.rate)[runs // 2] for result in results]


def restart(server: Server) -> float:
    server.kill()
    return server.start()


def row(label: str, run: Run) -> list[str]:
    return [
        label,
        f"{run.load.rate:,.0f}",
        *(f"{run.load.milliseconds(quantile):,.1f}" for quantile in (0.5, 0.99)),
        *(
            f"{cpu / run.load.seconds:.2f}"
            for cpu in (run.server_seconds, run.load.generator_seconds)
        ),
    ]


def main() -> int:
    options = harness.option_parser(__doc__, runs=3).parse_args()
    count = max(CONNECTIONS, round(TABLES * options.scale))
    with harness.scratch_folder() as scratch, running_servers(scratch) as servers:
        for server in servers:
            progress(f"{server.name}: creating {count} tables")
            create_tables(server, count)
        commits = compare(servers, commit, options.scale, options.runs)
        loads = compare(servers, load, options.scale, options.runs)
        busy = [server.resident_mib() for server in servers]

        progress("killing and restarting both")
        starts = [statistics.median(restart(server) for _ in range(STARTS)) for server in servers]
        time.sleep(2)
        idle = [server.resident_mib() for server in servers]
        replies = [[(t, server.call("GET", t.path)) for t in server.tables] for server in servers]

    size = statistics.mean(len(reply) for _, reply in replies[0]) / 1024
    harness.print_heading(
        f"{count} tables of {COLUMNS} columns and {SNAPSHOTS} snapshots ({size:.0f} KiB a reply), "
        f"{CONNECTIONS} connections"
    )
    harness.print_table(
        ["Request", "Per second", "p50, ms", "p99, ms", "Server, cores", "Generator, cores"],
        [
            row(f"{kind}: {server.name}", run)
            for kind, runs in (("Load", loads), ("Commit", commits))
            for server, run in zip(servers, runs, strict=True)
        ],
    )
    harness.print_table(
        ["Server", "Start, s", "Idle, MiB", "After the runs, MiB"],
        [
            [server.name, f"{starts[n]:.2f}", f"{idle[n]:,.0f}", f"{busy[n]:,.0f}"]
            for n, server in enumerate(servers)
        ],
    )
    verdict = Verdict()
    kept = all(table.is_described_by(reply) for table, reply in itertools.chain(*replies))
    verdict.expect("every acknowledged commit is there after SIGKILL", kept)
    verdict.at_least("speed-up of loads", loads[0].load.rate / loads[1].load.rate, 3)
    verdict.at_most("start in seconds", starts[0], 1)
    verdict.at_most("idle memory in MiB", idle[0], 100)
    return verdict.exit_status()


if __name__ == "__main__":
    sys.exit(main())
