"""Runs `tarn serve` on loopback, and talks to it as one principal or another."""

import json
import select
import subprocess
import time
import uuid

import requests
from pyiceberg.catalog.rest import RestCatalog

from harness.tarn import TIMEOUT, Tarn

SUCCESS = range(200, 300)


def unique(prefix):
    return f"{prefix}_{uuid.uuid4().hex[:10]}"


def wait_until(condition, seconds=60):
    """Polls until `condition()` is true, and returns its value. The limit only ends a hang."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
    return value


class Server:
    """`tarn serve options…` on a free port, running once this is built.

    `ca_file` is what clients trust when the options turn TLS on.
    """

    def __init__(self, tarn, *options, env=None, ca_file=None):
        self.tarn, self.ca_file = tarn, ca_file
        self.log_file = tarn.directory / f"{unique('server')}.log"
        self.clients = []
        listen = () if "--listen" in options else ("--listen", "127.0.0.1:0")
        with self.log_file.open("w") as log:
            self.process = tarn.popen(
                "serve", *listen, "--json", *options, env=env, stdin=subprocess.DEVNULL, stderr=log
            )
        try:
            ready, _, _ = select.select([self.process.stdout], [], [], TIMEOUT)
            line = ready and self.process.stdout.readline()
            assert line, f"tarn serve did not start\n{self.log_file.read_text()}"
            self.announcement = json.loads(line)
            self.url = self.announcement["url"]
            self.port = int(self.url.rsplit(":", 1)[1])
            self.anonymous = self.client()
            self.admin_credential = None
            if "--no-auth" not in options:
                file = tarn.database.with_name("admin.credential")
                self.admin_credential = file.read_text().strip()
            self.admin = self.client(self.admin_credential)
        except BaseException:
            self.process.kill()
            self.process.communicate()
            raise

    def client(self, credential=None, token=None):
        """A client that signs in with `name:secret`, or holds a token, or has neither."""
        self.clients.append(client := Client(self, credential, token))
        return client

    def principal(self, *grants, name=None):
        """A new principal whose role, of the same name, has grants like "SELECT ON TABLE db.t"."""
        name = name or unique("user")
        self.admin.post("/api/v1/roles", {"Name": name})
        if grants:
            self.admin.sql(";".join(f'GRANT {grant} TO ROLE "{name}"' for grant in grants))
        created = self.admin.post("/api/v1/principals", {"Name": name, "Roles": [name]})
        return self.client(f"{name}:{created['Secret']}")

    def log(self):
        """The records written so far."""
        return [json.loads(line) for line in self.log_file.read_text().split("\n")[:-1]]

    def stop(self):
        """Sends SIGTERM and asserts a clean exit, which also shows that it had not crashed."""
        self.process.terminate()
        try:
            self.process.wait(60)
        finally:
            self.kill()
        tail = self.log_file.read_text()[-3000:]
        assert self.process.returncode == 0, f"exit status {self.process.returncode}\n{tail}"

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()
        for client in self.clients:
            client.session.close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if not self.process.stdout.closed:
            self.stop()


class Client:
    """HTTP as one caller. `get`, `post`, `put` and `delete` return the reply's JSON, if any."""

    def __init__(self, server, credential=None, token=None):
        self.server, self.credential, self.token = server, credential, token
        self.name = credential and credential.split(":")[0]
        self.session = requests.Session()
        self.session.trust_env = False
        self.session.verify = str(server.ca_file) if server.ca_file else True
        if credential and not token:
            self.token = self.sign_in(credential).json()["access_token"]

    def sign_in(self, credential, status=200):
        name, secret = credential.split(":", 1)
        form = {"grant_type": "client_credentials", "client_id": name, "client_secret": secret}
        return self.request("POST", "/iceberg/v1/oauth/tokens", data=form, status=status)

    def request(self, method, path, body=None, status=SUCCESS, headers=None, **options):
        """The response, after asserting its status unless that is None."""
        bearer = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        response = self.session.request(
            method,
            self.server.url + path,
            json=body,
            headers=bearer | (headers or {}),
            timeout=TIMEOUT,
            **options,
        )
        wanted = [status] if isinstance(status, int) else status
        assert status is None or response.status_code in wanted, (
            f"{method} {path} {json.dumps(body)[:1500]}\n"
            f"gave {response.status_code}, not {status}: {response.text[:1500]}"
        )
        return response

    def get(self, path, **options):
        return self._json("GET", path, **options)

    def post(self, path, body=None, **options):
        return self._json("POST", path, body, **options)

    def put(self, path, body=None, **options):
        return self._json("PUT", path, body, **options)

    def delete(self, path, **options):
        return self._json("DELETE", path, **options)

    def sql(self, statements, **fields):
        """The last statement's rows as lists. `fields` are the request's, such as Session."""
        return self.post("/api/v1/sql", {"Sql": statements, **fields})["Rows"]

    def column(self, statements, **fields):
        return [value for (value,) in self.sql(statements, **fields)]

    def value(self, statements, **fields):
        (value,) = self.column(statements, **fields)
        return value

    def sql_fails(self, statements, status, **fields):
        """The error's Kind, Message and Hint."""
        return self.post("/api/v1/sql", {"Sql": statements, **fields}, status=status)["Error"]

    def catalog(self, **properties):
        """PyIceberg's REST client, holding this caller's token and nothing else."""
        token = {"token": self.token} if self.token else {}
        return RestCatalog("tarn", uri=f"{self.server.url}/iceberg", **token, **properties)

    @property
    def tarn(self):
        """The command line with `--server`, in a folder that has no warehouse."""
        env = {
            "TARN_SERVER": self.server.url,
            "TARN_CREDENTIAL": self.credential,
            "TARN_TOKEN": None if self.credential else self.token,
            "TARN_CA_FILE": self.server.ca_file,
            "TARN_WAREHOUSE": None,
        }
        return Tarn(self.server.tarn.directory / "client", env=env)

    def _json(self, *request, **options):
        response = self.request(*request, **options)
        return response.json() if response.content else None
