"""moto on loopback, for the storage classes that MinIO lacks."""

import logging

import boto3
from moto.server import ThreadedMotoServer

from harness.minio import REGION, Minio


class Moto(Minio):
    def __init__(self):
        logging.getLogger("werkzeug").setLevel(logging.ERROR)
        self.server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
        self.server.start()
        self.endpoint = "http://{}:{}".format(*self.server.get_host_and_port())
        self.access_key = self.secret_key = "testing"
        self.s3 = boto3.client(
            "s3",
            endpoint_url=self.endpoint,
            region_name=REGION,
            aws_access_key_id=self.access_key,
            aws_secret_access_key=self.secret_key,
        )

    def close(self):
        self.server.stop()
