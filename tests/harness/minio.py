"""A real MinIO on loopback, for S3 and STS."""

import os
import secrets
import shutil
import socket
import subprocess
import time
import uuid
from pathlib import Path

import boto3
import botocore.config
import requests

from harness.tarn import TIMEOUT, Tarn

REGION = "us-east-1"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Minio:
    """One server, with its data and its log in `directory`."""

    def __init__(self, directory):
        self.directory = Path(directory)
        self.access_key, self.secret_key = "tarn-tests", secrets.token_hex(16)
        # MinIO cannot pick a port, and another process may take the one that was free.
        started = any(self._start(free_port()) for _ in range(3))
        assert started, (self.directory / "minio.log").read_text()
        self.s3 = self.client(self.access_key, self.secret_key)

    def _start(self, port):
        executable = shutil.which("minio")
        assert executable, "minio is not on PATH: run the suite with ./dev test"
        self.endpoint = f"http://127.0.0.1:{port}"
        env = {
            "HOME": str(self.directory),
            "PATH": os.environ["PATH"],
            "MINIO_ROOT_USER": self.access_key,
            "MINIO_ROOT_PASSWORD": self.secret_key,
            "MINIO_BROWSER": "off",
            "MINIO_UPDATE": "off",
        }
        command = [executable, "server", "--quiet", "--address", f"127.0.0.1:{port}"]
        with open(self.directory / "minio.log", "a") as log:
            self.process = subprocess.Popen(
                [*command, self.directory / "data"],
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        deadline = time.monotonic() + TIMEOUT
        while self.process.poll() is None and time.monotonic() < deadline:
            if self._is_ready():
                return True
            time.sleep(0.05)
        self.close()
        return False

    def _is_ready(self):
        try:
            return requests.get(f"{self.endpoint}/minio/health/cluster", timeout=5).ok
        except requests.RequestException:
            return False

    @property
    def environment(self):
        """The variables that point Tarn at this server, with its root keys."""
        return {
            "TARN_S3_ENDPOINT": self.endpoint,
            "AWS_ACCESS_KEY_ID": self.access_key,
            "AWS_SECRET_ACCESS_KEY": self.secret_key,
            "AWS_REGION": REGION,
        }

    def client(self, access_key, secret_key, session_token=None):
        """A boto3 S3 client that holds only the given keys."""
        return boto3.client(
            "s3",
            endpoint_url=self.endpoint,
            region_name=REGION,
            aws_access_key_id=access_key,
            aws_secret_access_key=secret_key,
            aws_session_token=session_token,
            config=botocore.config.Config(s3={"addressing_style": "path"}),
        )

    def close(self):
        self.process.kill()
        self.process.wait()


class Bucket:
    """A new, empty bucket."""

    def __init__(self, minio, name=None):
        self.minio = minio
        self.name = name or f"test-{uuid.uuid4().hex[:16]}"
        self.url = f"s3://{self.name}"
        minio.s3.create_bucket(Bucket=self.name)

    def tarn(self, directory, **options):
        """Tarn with its warehouse at `url`/warehouse, and its catalog in `directory`."""
        return Tarn(directory, f"{self.url}/warehouse", self.minio.environment, **options)

    def key(self, location):
        """The key of an s3:// location in this bucket."""
        assert location.startswith(f"{self.url}/"), location
        return location.removeprefix(f"{self.url}/")

    def keys(self, prefix=""):
        pages = self.minio.s3.get_paginator("list_objects_v2").paginate(
            Bucket=self.name, Prefix=prefix
        )
        return [item["Key"] for page in pages for item in page.get("Contents", [])]

    def data_files(self):
        return list(filter(lambda key: key.endswith(".parquet"), self.keys()))

    def read(self, key):
        return self.minio.s3.get_object(Bucket=self.name, Key=key)["Body"].read()

    def write(self, key, data):
        self.minio.s3.put_object(Bucket=self.name, Key=key, Body=data)
