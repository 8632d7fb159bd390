"""A webhook receiver on loopback, and metrics as Prometheus's own parser reads them."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import yaml
from prometheus_client.parser import text_string_to_metric_families

from harness.declarations import declare
from harness.server import wait_until


class Receiver:
    """Takes alerts at /platform and at /OWNER, and answers each with `status`."""

    def __init__(self, folder, *owners):
        self.calls, self.status = [], 200
        receiver = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                status = receiver.status
                receiver.calls.append((self.path.split("/")[1], body))
                self.send_response(status)
                self.end_headers()

            def log_message(self, *_):
                pass

        self.http = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        threading.Thread(target=self.http.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{self.http.server_port}/{{}}/open-sesame".format
        routes = [{"name": owner, "url": url(owner)} for owner in owners]
        document = declare("AlertRoutes", "main", platform=url("platform"), owners=routes)
        (folder / "routes.yaml").write_text(yaml.safe_dump(document))
        self.options = ("--alert-routes", folder / "routes.yaml", "--alert-after", "2s")

    def heard(self):
        return [(route, body["Cause"], body["Status"]) for route, body in self.calls]

    def wait_for(self, *call):
        """The body of the first call with this route, cause and status."""
        wait_until(lambda: call in self.heard(), 120)
        return self.calls[self.heard().index(call)][1]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.http.shutdown()
        self.http.server_close()


def metrics(caller):
    """Values by keys like `name` and `name label=value other=value`."""
    families = text_string_to_metric_families(caller.request("GET", "/metrics").text)
    return {
        " ".join([name, *(f"{key}={text}" for key, text in sorted(labels.items()))]): value
        for family in families
        for name, labels, value, *_ in family.samples
    }
