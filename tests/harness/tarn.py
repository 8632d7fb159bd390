"""Runs the `tarn` executable on one warehouse."""

import json
import os
import subprocess
import uuid
from functools import cached_property
from pathlib import Path

import pyarrow.parquet as pq
from pyiceberg.catalog.sql import SqlCatalog

REPOSITORY = Path(__file__).resolve().parents[2]
EXECUTABLE = Path(os.environ.get("TARN", REPOSITORY / "build/release/tarn")).resolve()

# Only ends a hung process; no test depends on speed.
TIMEOUT = 300


class Tarn:
    """Every call is a new process, started in `directory`, with the variables of `env`.

    The warehouse is `directory/warehouse`, or else the `s3://` location given, whose endpoint and
    keys belong in `env`. The catalog is in `postgres`, if there is one.
    """

    # Set by the option --postgres.
    default_postgres = None

    def __init__(self, directory, warehouse=None, env=None, postgres=None):
        self.directory = Path(directory)
        self.directory.mkdir(parents=True, exist_ok=True)
        self.warehouse = warehouse or self.directory / "warehouse"
        self.postgres = postgres or self.default_postgres
        is_embedded = not warehouse and not self.postgres
        self.database = (self.warehouse if is_embedded else self.directory) / "catalog.db"
        self.env = {} if is_embedded else {"TARN_CATALOG": f"sqlite:{self.database}"}
        if self.postgres:
            self.schema = self.postgres.schema_for(self.directory)
            self.env["TARN_CATALOG"] = self.postgres.uri(self.schema)
        self.env |= env or {}

    def environment(self, overrides=None):
        """The environment of a child process. An override of None unsets the variable."""
        env = {k: v for k, v in os.environ.items() if not k.startswith(("TARN_", "AWS_"))}
        # The developer's own AWS account stays out of reach.
        env["AWS_EC2_METADATA_DISABLED"] = "true"
        env["AWS_CONFIG_FILE"] = env["AWS_SHARED_CREDENTIALS_FILE"] = os.devnull
        env["TARN_WAREHOUSE"] = self.warehouse
        env["TARN_HISTORY"] = self.directory / "history"
        env |= self.env | (overrides or {})
        return {key: str(value) for key, value in env.items() if value is not None}

    def popen(self, *args, env=None, **options):
        """Starts `tarn args…` with text pipes; `options` go to subprocess.Popen."""
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        defaults = {**pipes, "cwd": self.directory, "encoding": "utf-8"}
        command = [EXECUTABLE, *map(str, args)]
        return subprocess.Popen(command, env=self.environment(env), **(defaults | options))

    def run(self, *args, status=0, stdin="", env=None, **options):
        """Runs `tarn args…` to its end and asserts the exit status, unless that is None."""
        with self.popen(*args, env=env, **options) as process:
            try:
                stdout, stderr = process.communicate(stdin, timeout=TIMEOUT)
            finally:
                process.kill()
        shown = " ".join(map(str, args))[:2000]
        assert status in (None, process.returncode), (
            f"tarn {shown} exited with {process.returncode}, not {status}\n{stderr}{stdout[:2000]}"
        )
        return subprocess.CompletedProcess(args, process.returncode, stdout, stderr)

    def json(self, *args, **options):
        """The document that `tarn --json args…` prints."""
        return json.loads(self.run("--json", *args, **options).stdout)

    def fails(self, *args, status=1, **options):
        """The standard error of a command that has to fail."""
        stderr = self.run(*args, status=status, **options).stderr
        assert "error: " in stderr
        return stderr

    def sql(self, statements, **options):
        """The last statement's rows, as dictionaries of JSON values."""
        return self.json("sql", stdin=statements, **options)

    def sql_fails(self, statements, **options):
        return self.fails("sql", stdin=statements, **options)

    def column(self, statements, **options):
        """The values of a result that has one column."""
        return [value for (value,) in map(dict.values, self.sql(statements, **options))]

    def value(self, statements, **options):
        """The value of a result that has one row and one column."""
        (value,) = self.column(statements, **options)
        return value

    def arrow(self, query, before="", **options):
        """A query's rows with their exact types. `before` holds statements that run first."""
        return self.arrows([query], before, **options)[0]

    def arrows(self, queries, before="", **options):
        """Like `arrow`, for many queries in one process."""
        paths = [self.directory / f"result-{uuid.uuid4().hex}.parquet" for _ in queries]
        script = [before.strip().rstrip(";")] if before.strip() else []
        script += [f"COPY ({q}) TO '{path}'" for q, path in zip(queries, paths, strict=True)]
        self.sql(";\n".join(script), **options)
        results = [pq.read_table(path) for path in paths]
        for path in paths:
            path.unlink()
        return results

    @cached_property
    def catalog(self):
        """PyIceberg's view of the warehouse, which Tarn has to have created."""
        assert self.postgres or self.database.exists(), "create the warehouse with Tarn first"
        uri = f"sqlite:///{self.database}"
        if self.postgres:
            uri = self.postgres.uri(self.schema).replace("://", "+psycopg2://")
        properties = {"uri": uri, "warehouse": str(self.warehouse)}
        if str(self.warehouse).startswith("s3"):
            properties |= {
                "s3.endpoint": self.env.get("TARN_S3_ENDPOINT") or self.env["AWS_ENDPOINT_URL"],
                "s3.access-key-id": self.env["AWS_ACCESS_KEY_ID"],
                "s3.secret-access-key": self.env["AWS_SECRET_ACCESS_KEY"],
                "s3.region": self.env.get("AWS_REGION", "us-east-1"),
            }
        return SqlCatalog("tarn", **properties)

    def table(self, name):
        """The table as PyIceberg loads it now."""
        return self.catalog.load_table(name)

    def close(self):
        if "catalog" in self.__dict__:
            self.catalog.engine.dispose()
