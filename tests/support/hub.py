"""A stand-in for the model hub, on loopback, that serves one tiny BERT model and can fail mid-file."""

import hashlib
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import safetensors.numpy
from huggingface_hub import snapshot_download

from yoriai.providers.embedders import ENGLISH

COMMIT = "a" * 40


def tiny_model():
    """The English model's files, cut down to one layer and 48 dimensions."""
    folder = Path(snapshot_download(ENGLISH, allow_patterns=["config.json", "tokenizer.json", "model.safetensors"]))
    sizes = {384: 48, 1_536: 96}
    tensors = {
        name: np.ascontiguousarray(tensor[tuple(slice(sizes.get(size)) for size in tensor.shape)])
        for name, tensor in safetensors.numpy.load_file(folder / "model.safetensors").items()
        if ".layer." not in name or ".layer.0." in name
    }
    config = json.loads((folder / "config.json").read_bytes())
    config |= {"hidden_size": 48, "intermediate_size": 96, "num_hidden_layers": 1}
    return {
        "config.json": json.dumps(config).encode(),
        "tokenizer.json": (folder / "tokenizer.json").read_bytes(),
        "model.safetensors": safetensors.numpy.save(tensors),
        "1_Pooling/config.json": b'{"pooling_mode_cls_token": true}',
    }


class Hub(ThreadingHTTPServer):
    def __init__(self, files):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url, self.files = f"http://127.0.0.1:{self.server_port}", files
        self.stalls_on, self.is_down = None, False
        self.stalled, self.released = threading.Event(), threading.Event()

    def handle_error(self, request, client_address):
        """Clients are killed mid-request."""


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub, path = self.server, self.path.partition("?")[0]
        name = path.partition(f"/resolve/{COMMIT}/")[2]
        if hub.is_down:
            return self.send_error(403)
        if "/tree/" in path:
            tree = [
                {"type": "file", "path": name, "size": len(data), "oid": _oid(data)} for name, data in hub.files.items()
            ]
            body = json.dumps(tree).encode()
        else:
            body = hub.files[name] if name else json.dumps({"id": "team/tiny", "sha": COMMIT}).encode()
        self.send_response(200)
        for header in {"Content-Length": len(body), "ETag": f'"{_oid(body)}"', "X-Repo-Commit": COMMIT}.items():
            self.send_header(*header)
        self.end_headers()
        if self.command == "GET" and name == hub.stalls_on:
            self.wfile.write(body[: len(body) // 2])
            hub.stalled.set()
            hub.released.wait()
        elif self.command == "GET":
            self.wfile.write(body)
        return None

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


def _oid(data):
    return hashlib.sha1(data).hexdigest()


@contextmanager
def running(files):
    with Hub(files) as hub:
        threading.Thread(target=hub.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield hub
        finally:
            hub.released.set()
            hub.shutdown()
