"""A real PostgreSQL on loopback. Each catalog gets a schema of its own."""

import hashlib
import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import closing, suppress
from pathlib import Path

import psycopg2

from harness.processes import kill_with_descendants

PASSWORD = "only-for-tests"


class Postgres:
    """`durable` is for tests that kill it."""

    def __init__(self, durable=False):
        assert "TARN_POSTGRES" in os.environ, "run the suite with ./dev test"
        self.prefix, self.durable = Path(os.environ["TARN_POSTGRES"]), durable
        self.folder = Path(tempfile.mkdtemp(prefix="tarn-postgres-"))
        self.options = {"cwd": self.folder, "env": {}, "stdin": subprocess.DEVNULL}
        if os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            os.chown(self.folder, nobody.pw_uid, nobody.pw_gid)
            self.options |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        (self.folder / "password").write_text(PASSWORD)
        # Unlike SQLite, this collation sorts by neither bytes nor case.
        flags = "-D data -U tarn -A scram-sha-256 --pwfile password -E UTF8 --no-sync"
        flags += " --locale-provider icu --icu-locale en-US"
        done = subprocess.run(
            [self.prefix / "bin/initdb", *flags.split()], capture_output=True, **self.options
        )
        assert done.returncode == 0, done.stderr.decode()
        with socket.create_server(("127.0.0.1", 0)) as listener:
            self.port = listener.getsockname()[1]
        self.address = f"127.0.0.1:{self.port}"
        self.start()

    def start(self):
        settings = {
            "listen_addresses": "127.0.0.1",
            "port": self.port,
            "unix_socket_directories": "",
            "fsync": "on" if self.durable else "off",
            "jit": "off",
        }
        command = [self.prefix / "bin/postgres", "-D", "data"]
        command += [f"--{name}={value}" for name, value in settings.items()]
        deadline, self.process = time.monotonic() + 120, None
        while True:
            # It refuses to start while a child of the killed one is still there.
            if not self.process or self.process.poll() is not None:
                with open(self.folder / "log", "a") as log:
                    self.process = subprocess.Popen(command, stdout=log, stderr=log, **self.options)
            with suppress(psycopg2.OperationalError), self.connect():
                return
            assert time.monotonic() < deadline, (self.folder / "log").read_text()
            time.sleep(0.05)

    def kill(self):
        """Ends all its processes at once, as a crash of the machine would."""
        kill_with_descendants(self.process.pid)
        self.process.wait()

    def uri(self, schema="public", password=PASSWORD):
        user = f"tarn:{password}" if password else "tarn"
        return f"postgresql://{user}@{self.address}/postgres?options=-csearch_path%3D{schema}"

    def schema_for(self, key):
        """The same for the same key, and empty at first."""
        schema = "s" + hashlib.sha256(str(key).encode()).hexdigest()[:16]
        with self.connect() as database:
            database.execute(f"CREATE SCHEMA IF NOT EXISTS {schema}")
        return schema

    def connect(self, schema="public"):
        return closing(Connection(self.uri(schema)))

    def close(self):
        self.process.send_signal(signal.SIGQUIT)
        self.process.wait()
        shutil.rmtree(self.folder)


class Connection:
    """Takes what tests say to SQLite."""

    def __init__(self, uri):
        self.connection = psycopg2.connect(uri)
        self.connection.autocommit = True

    def execute(self, sql, parameters=None):
        if sql == "BEGIN IMMEDIATE":
            sql = (
                "BEGIN; SELECT pg_advisory_xact_lock(hashtext('tarn'), hashtext(current_schema()))"
            )
        cursor = self.connection.cursor()
        cursor.execute(sql.replace("?", "%s"), parameters)
        return cursor

    def close(self):
        self.connection.close()
