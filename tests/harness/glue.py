"""moto's Glue, with the documented behaviour that moto lacks put in front of it."""

import json
import threading

import boto3
from pyiceberg.catalog.glue import GlueCatalog

from harness.minio import REGION
from harness.proxy import Proxy

PAGE = 2
LISTS = {"GetDatabases": "DatabaseList", "GetTables": "TableList"}


def refusal(kind, message):
    return 400, {}, json.dumps({"__type": kind, "Message": message}).encode()


def operation(request):
    return request.headers["x-amz-target"].removeprefix("AWSGlue.")


class Glue(Proxy):
    """Checks versions and sizes, pages its lists, and knows of `optimizers`."""

    def __init__(self, moto):
        super().__init__(moto.endpoint)
        self.moto, self.intercept = moto, self.answer
        self.largest_request, self.optimizers = 1_000_000, set()
        self.turn = threading.Lock()
        keys = {"aws_access_key_id": moto.access_key, "aws_secret_access_key": moto.secret_key}
        self.client = boto3.client("glue", endpoint_url=moto.endpoint, region_name=REGION, **keys)

    def answer(self, request, forward):
        name, body = operation(request), json.loads(request.body)
        if len(request.body) > self.largest_request:
            return refusal("InvalidInputException", "Payload size of request exceeded limit")
        if name == "BatchGetTableOptimizer":
            return self._optimizers(body["Entries"])
        with self.turn:
            if name == "UpdateTable" and "VersionId" in body:
                now = self.table(body["DatabaseName"], body["TableInput"]["Name"])
                if body["VersionId"] != now["VersionId"]:
                    return refusal("ConcurrentModificationException", "The table has changed")
            status, headers, text = forward()
        if name not in LISTS or status != 200:
            return status, headers, text
        items, first = json.loads(text)[LISTS[name]], int(body.get("NextToken", 0))
        more = {"NextToken": str(first + PAGE)} if first + PAGE < len(items) else {}
        return 200, {}, json.dumps({LISTS[name]: items[first : first + PAGE]} | more).encode()

    def _optimizers(self, entries):
        found = [
            {
                "tableOptimizer": {
                    "type": kind,
                    "configuration": {"enabled": kind in self.optimizers},
                }
            }
            for kind in (entry["type"] for entry in entries)
        ]
        return 200, {}, json.dumps({"TableOptimizers": found}).encode()

    def table(self, database, name):
        return self.client.get_table(DatabaseName=database, Name=name)["Table"]

    def bodies(self, name):
        """Of Tarn's requests."""
        own = (r for r in self.requests if "Boto" not in r.headers.get("user-agent", ""))
        return [json.loads(request.body) for request in own if operation(request) == name]

    def catalog(self, warehouse):
        """PyIceberg's."""
        return GlueCatalog(
            "glue",
            warehouse=warehouse,
            **{
                "glue.endpoint": self.endpoint,
                "s3.endpoint": self.moto.endpoint,
                "client.region": REGION,
                "client.access-key-id": self.moto.access_key,
                "client.secret-access-key": self.moto.secret_key,
            },
        )
