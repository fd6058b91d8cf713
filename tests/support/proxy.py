"""A TCP relay on loopback, for counting round trips and for breaking connections at a chosen moment."""

import socket
import threading
from contextlib import suppress


class Relay:
    def __init__(self, port):
        self._target = ("127.0.0.1", port)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._sockets = []
        self._down = False
        self._trap = None
        self.port = self._listener.getsockname()[1]
        self.sent = []
        """What clients have sent, chunk by chunk."""
        threading.Thread(target=self._accept, daemon=True).start()

    def break_at(self, trigger, *, deliver, then_down=False):
        """Cut the client off when a chunk satisfies `trigger`. With `deliver`, the server still gets that chunk."""
        self._trap = trigger, deliver, then_down

    def set_down(self, down):
        self._down = down
        while down and self._sockets:
            _end(self._sockets.pop())

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.set_down(True)
        _end(self._listener)

    def _accept(self):
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                if self._down:
                    _end(client)
                    continue
                server = socket.create_connection(self._target)
                for end in (client, server):
                    end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    self._sockets.append(end)
                threading.Thread(target=self._upstream, args=(client, server), daemon=True).start()
                threading.Thread(target=self._downstream, args=(server, client), daemon=True).start()

    def _upstream(self, client, server):
        with suppress(OSError):
            while chunk := client.recv(1 << 20):
                self.sent.append(chunk)
                if self._trap and self._trap[0](chunk):
                    (_, deliver, self._down), self._trap = self._trap, None
                    _end(client)
                    if deliver:
                        server.sendall(chunk)
                    break
                server.sendall(chunk)
        with suppress(OSError):
            server.shutdown(socket.SHUT_WR)

    def _downstream(self, server, client):
        with suppress(OSError):
            while chunk := server.recv(1 << 20):
                with suppress(OSError):
                    client.sendall(chunk)
        _end(client)
        _end(server)


def _end(connection):
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)
    connection.close()
