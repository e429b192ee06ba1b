"""An OpenAI-compatible server on loopback, whose faults a test chooses."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from random import Random

from builders import text


def completion(content, finish_reason="stop", **message):
    choice = {"message": {"content": content, **message}, "finish_reason": finish_reason}
    return 200, {"id": "upstream-id", "choices": [choice], "usage": {"total_tokens": 100}}


def error(status, message, code=None):
    return status, {"error": {"message": message, "code": code}}


def prose(request):
    return text(Random(request.get("seed")), 12)


def wants_words(request):
    return "watermark_words" in json.dumps(request.get("response_format"))


def structured(request):
    answer = prose(request)
    return json.dumps({"answer": answer, "watermark_words": [answer.split()[0], "absent"]})


def capable(request):
    return completion(structured(request) if wants_words(request) else prose(request))


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        self.server.headers.append(self.headers)
        self._send(200, {"data": [{"id": name} for name in self.server.models]})

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.headers.append(self.headers)
        self.server.requests.append(request)
        self._send(*self.server.answer(request))

    def _send(self, status, reply):
        body = reply if isinstance(reply, bytes) else json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Retry-After-Ms", "1")
        self.send_header("X-Upstream", "upstream-header")
        self.end_headers()
        self.wfile.write(body)

    def handle(self):
        with suppress(ConnectionError, json.JSONDecodeError):  # tests kill our clients
            super().handle()

    def log_message(self, *_):
        pass


class StandIn(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.base = f"http://127.0.0.1:{self.server_port}/v1"
        self.url = f"{self.base}#small"
        self.reset()

    def reset(self):
        self.answer, self.models = capable, ["small"]
        self.requests, self.headers = [], []


@contextmanager
def stand_in():
    with StandIn() as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server
        finally:
            server.shutdown()
