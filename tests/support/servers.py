"""A real server on a free loopback port."""

import subprocess
import sys
import threading
from contextlib import contextmanager
from dataclasses import dataclass

import httpx2

import yoriai
from yoriai.interfaces.http.server import Server, first_token
from yoriai.store.storage import Storage


@dataclass
class Running:
    url: str
    storage: Storage

    def token(self, role="admin", agent=None, tenant="default", **options):
        """A new token's secret. The tenant is started if need be."""
        first_token(self.storage, tenant)
        with yoriai.open(self.storage, tenant=tenant) as mem:
            return mem.tokens.create(role, agent=agent, **options).secret

    def open(self, role="admin", agent=None, tenant="default"):
        return yoriai.open(self.url, token=self.token(role, agent, tenant))

    def http(self, token=None):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        return httpx2.Client(base_url=self.url, headers=headers, verify=False)  # loading certificates is slow


@contextmanager
def serving(where, embedder=None, **settings):
    """Serves a location or a storage from a thread. `settings` are those of `create_app`."""
    with yoriai.open(where, embedder=embedder) as mem:
        server = Server(mem.storage, "127.0.0.1", 0, embedder=embedder, **settings)
        thread = threading.Thread(target=server.run, daemon=True)
        thread.start()
        try:
            httpx2.get(f"{server.url}/readyz", timeout=60).raise_for_status()
            yield Running(server.url, mem.storage)
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def serve_command(where, *arguments, embedder="none"):
    """Runs `yoriai serve`, and gives its process and URL. The next line that it prints is about signing in."""
    command = [sys.executable, "-m", "yoriai", "--db", where, "--embedder", embedder, "serve", "--port", 0, *arguments]
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process, process.stdout.readline().split()[-1]
        finally:
            process.terminate()
