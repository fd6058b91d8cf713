"""What the stand-ins share: a JSON server, vectors that become searchable late, and failures on demand."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np


class Refusal(Exception):
    def __init__(self, status, message):
        super().__init__(message)
        self.status = status


class StandIn:
    KEY = "test-key"

    def __init__(self):
        self.lock = threading.RLock()
        self.parts = {}
        """Each namespace's or tenant's searchable records: {id: (seq, vector)}."""
        self.received = []
        self.broken_limits = []
        self.failures = 0
        """How many of the coming requests are to be throttled."""
        self.is_down = False
        self._held = None
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _handler(self))
        self.url = f"http://127.0.0.1:{self._http.server_port}"
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()

    def hold(self):
        """Acknowledge writes without applying them, until `release`."""
        self._held = []

    def release(self):
        with self.lock:
            held, self._held = self._held, None
            for change in held:
                change()

    def set_down(self, down):
        self.is_down = down

    def close(self):
        self._http.shutdown()
        self._http.server_close()
        assert self.broken_limits == []

    def admit(self, body, key):
        self.received.append(body)
        if self.is_down:
            raise Refusal(501, "the service is down")  # a 503 would have the SDK retry for seconds
        if key != self.KEY:
            raise Refusal(401, "invalid API key")
        if self.failures:
            self.failures -= 1
            raise Refusal(429, "too many requests")

    def require(self, condition, limit):
        if not condition:
            self.broken_limits.append(limit)
            raise Refusal(400, limit)

    def apply(self, change):
        change() if self._held is None else self._held.append(change)

    def nearest(self, records, vector, count, seqs):
        keys = [key for key, (seq, _) in records.items() if seqs is None or seq in seqs]
        scores = [float(records[key][1] @ vector / np.linalg.norm(records[key][1])) for key in keys]
        return [keys[position] for position in np.argsort(scores)[::-1][:count]]


def _handler(service):
    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def answer(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            key = self.headers.get("Api-Key") or self.headers.get("Authorization", "").removeprefix("Bearer ")
            try:
                with service.lock:
                    service.admit(self.path.encode() + body, key)
                    path = self.path.partition("?")[0].strip("/").split("/")
                    status, reply = 200, service.route(self.command, path, json.loads(body or "{}"), len(body))
            except Refusal as refusal:
                status, reply = refusal.status, {"error": {"code": "REFUSED", "message": str(refusal)}}
            data = b"" if self.command == "HEAD" else json.dumps(reply).encode()
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            self.wfile.write(data)

        do_GET = do_HEAD = do_POST = do_DELETE = answer

        def log_message(self, *_):
            pass

    return Handler
