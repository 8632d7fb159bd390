"""Stands between Tarn and a real store on loopback, to watch requests and make some fail."""

import http.client
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Request:
    method: str
    path: str
    headers: dict
    body: bytes


class Proxy(ThreadingHTTPServer):
    """`intercept(request, forward)` gives `(status, headers, body)`, or None to hang up."""

    def __init__(self, endpoint):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.target = endpoint.removeprefix("http://")
        self.endpoint = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.intercept = lambda request, forward: forward()
        threading.Thread(target=self.serve_forever, daemon=True).start()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def relay(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        self.server.requests.append(request := Request(self.command, self.path, headers, body))
        reply = self.server.intercept(request, lambda: self.forward(request))
        if reply is None:
            self.close_connection = True
            return
        status, headers, body = reply
        self.send_response_only(status)
        for name, value in ({"content-length": len(body)} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def forward(self, request):
        connection = http.client.HTTPConnection(self.server.target)
        try:
            connection.request(request.method, request.path, request.body, request.headers)
            response = connection.getresponse()
            headers = {name.lower(): value for name, value in response.getheaders()}
            headers.pop("transfer-encoding", None)
            return response.status, headers, response.read()
        finally:
            connection.close()

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = relay
