"""A local stand-in for OpenAI's and Anthropic's endpoints, to try the real SDKs against failures."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

HANG = object()


class StandIn(ThreadingHTTPServer):
    """Gives `replies` in turn: text, None for no content, a status code, or HANG."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.replies, self.requests = [], []
        self.stopping = threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.stopping.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.requests.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        reply = self.server.replies.pop(0)
        if reply is HANG:
            self.server.stopping.wait()
            return
        if isinstance(reply, int):
            key = self.headers.get("x-api-key") or self.headers.get("Authorization")
            body = {"error": {"message": f"Refused the key {key}"}}
        elif self.path.endswith("/messages"):
            body = {"role": "assistant", "content": [] if reply is None else [{"type": "text", "text": reply}]}
        else:
            body = {"choices": [{"index": 0, "message": {"role": "assistant", "content": reply}}]}
        data = json.dumps(body).encode()
        self.send_response(reply if isinstance(reply, int) else 200)
        for header in (("Content-Type", "application/json"), ("Content-Length", len(data)), ("retry-after-ms", 1)):
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass
