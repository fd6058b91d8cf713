"""What HTTP and MCP add to a search, and how many searches one server holds.

    python -m benchmarks.interfaces DATA --work FOLDER [--size 10000] [--clients 32]

Servers run as `yoriai serve` and `yoriai mcp` do by default, each in its own process. Every question goes
through every interface in turn, and "adds" is the median of its difference from the library. MCP's
recall is `context` underneath, so that is its baseline. A "bare" client only writes JSON and parses the reply.
"""

import argparse
import asyncio
import inspect
import os
import random
import subprocess
import sys
import tempfile
import time
from contextlib import AsyncExitStack, contextmanager
from itertools import count, cycle
from pathlib import Path
from urllib.parse import urlsplit

import httpx2
import numpy as np
import orjson
import psutil
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

import yoriai
from benchmarks import corpus as corpora
from benchmarks.timing import figure, print_table

WARM_UP = 30
PROTOCOL = "2025-11-25"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    corpora.add_arguments(parser)
    parser.add_argument("--size", type=int, default=10_000, help="memories in the store")
    parser.add_argument("--samples", type=int, default=500, help="questions through each interface")
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--seconds", type=float, default=10, help="how long the clients search for")
    arguments = parser.parse_args()

    corpus = corpora.Corpus(arguments)
    with tempfile.TemporaryDirectory() as folder, yoriai.open(path := Path(folder, "team.db")) as mem:
        for rows in corpus.batches(arguments.size):
            mem.add_many({"id": row.id, "content": row.text, "embedding": row.vector} for row in rows)
        token = mem.tokens.create("read").secret
        print(corpus.describe(arguments.size), end="\n\n")
        with running(path, "serve", "--port", "0") as server:
            url = server.stdout.readline().split()[-1].decode()
            asyncio.run(one_at_a_time(mem, path, url, token, corpus.questions[: WARM_UP + arguments.samples]))
            tokens = [mem.tokens.create("read", agent=f"agent {number}").secret for number in range(arguments.clients)]
            asyncio.run(all_at_once(url, tokens, corpus.questions, arguments.seconds, psutil.Process(server.pid)))


def command(path, *arguments):
    return [sys.executable, "-m", "yoriai", "--db", str(path), *arguments]


@contextmanager
def running(path, *arguments):
    with subprocess.Popen(command(path, *arguments), stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        try:
            yield process
        finally:
            process.terminate()


async def one_at_a_time(mem, path, url, token, questions):
    async with AsyncExitStack() as stack:
        remote = stack.enter_context(yoriai.open(url, token=token))
        http = await stack.enter_async_context(BareHttp(url, token))
        pipe = BarePipe(stack.enter_context(running(path, "mcp")))
        program, *options = command(path, "mcp")
        launch = StdioServerParameters(command=program, args=options, env=dict(os.environ))
        stdio_client = await stack.enter_async_context(Client(launch))
        signed_in = await stack.enter_async_context(httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}))
        http_client = await stack.enter_async_context(
            Client(streamable_http_client(f"{url}/mcp", http_client=signed_in))
        )

        groups = [
            {
                "library: search": mem.search,
                "HTTP, bare client": http.search,
                "HTTP, remote Memory": remote.search,
            },
            {
                "library: context": lambda question: mem.context(question, limit=10),
                "MCP on stdio, bare client": pipe.recall,
                "MCP on stdio, official client": lambda question: recall_with(stdio_client, question),
                "MCP on HTTP, bare client": http.recall,
                "MCP on HTTP, official client": lambda question: recall_with(http_client, question),
            },
        ]
        rows = []
        for group in groups:
            times = await in_turns(group, questions)
            library = next(iter(times.values()))
            for name, own in times.items():
                added = "" if own is library else figure(np.median(own - library))
                rows.append((name, *map(figure, np.percentile(own, [50, 95])), added))
        print_table(("interface", "p50 ms", "p95 ms", "adds"), rows)


async def in_turns(calls, questions):
    times, order = {name: [] for name in calls}, random.Random(0)
    for question in questions:
        for name in order.sample(list(calls), len(calls)):  # whoever goes second finds the CPU's caches warm
            started = time.perf_counter()
            if inspect.isawaitable(result := calls[name](question)):
                await result
            times[name].append(1_000 * (time.perf_counter() - started))
    return {name: np.array(samples[WARM_UP:]) for name, samples in times.items()}


async def all_at_once(url, tokens, questions, seconds, server):
    async def client(token, ask, deadline):
        async with BareHttp(url, token) as http:
            while (started := time.perf_counter()) < deadline:
                try:
                    await ask(http, next(endless))
                    times.append(1_000 * (time.perf_counter() - started))
                except Refused as error:
                    errors.append(error)

    rows, endless = [], cycle(questions)
    for name, ask in (("HTTP search", BareHttp.search), ("MCP recall on HTTP", BareHttp.recall)):
        for duration in (1, seconds):  # the first round opens each agent's handle
            times, errors, cpu, started = [], [], sum(server.cpu_times()[:2]), time.perf_counter()
            await asyncio.gather(*(client(token, ask, started + duration) for token in tokens))
        rate, cost = len(times) / (time.perf_counter() - started), (sum(server.cpu_times()[:2]) - cpu) / len(times)
        rows.append(
            (name, figure(rate), *map(figure, np.percentile(times, [50, 95])), figure(1_000 * cost), len(errors))
        )
    print_table((f"{len(tokens)} clients", "a second", "p50 ms", "p95 ms", "server CPU ms each", "errors"), rows)


class Refused(Exception):
    pass


async def recall_with(client, question):
    if (result := await client.call_tool("recall", {"query": question})).is_error:
        raise Refused(result.content)


def recall_request(id, question):
    parameters = {"name": "recall", "arguments": {"query": question}}
    return {"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": parameters}


def check_recall(reply):
    if "result" not in reply or reply["result"].get("isError"):
        raise Refused(reply)


class BarePipe:
    def __init__(self, process):
        self._process, self._ids = process, count(1)
        hello = {"protocolVersion": PROTOCOL, "capabilities": {}, "clientInfo": {"name": "bare", "version": "1"}}
        self._send({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": hello})
        process.stdout.readline()
        self._send({"jsonrpc": "2.0", "method": "notifications/initialized"})

    def recall(self, question):
        self._send(recall_request(next(self._ids), question))
        check_recall(orjson.loads(self._process.stdout.readline()))

    def _send(self, message):
        self._process.stdin.write(orjson.dumps(message) + b"\n")
        self._process.stdin.flush()


class BareHttp:
    """One kept-alive connection. A full client would take the second core from the server."""

    def __init__(self, url, token):
        self._address = urlsplit(url)
        self._headers = (
            f"Host: {self._address.netloc}\r\nAuthorization: Bearer {token}\r\nContent-Type: application/json\r\n"
            f"Accept: application/json, text/event-stream\r\nMCP-Protocol-Version: {PROTOCOL}\r\n"
        )

    async def __aenter__(self):
        self._reader, self._writer = await asyncio.open_connection(self._address.hostname, self._address.port)
        return self

    async def __aexit__(self, *_):
        self._writer.close()

    async def search(self, question):
        if not (await self._post("/v1/search", {"query": question}))["hits"]:
            raise Refused(f"No hits for {question!r}")

    async def recall(self, question):
        check_recall(await self._post("/mcp", recall_request(1, question)))

    async def _post(self, route, message):
        body = orjson.dumps(message)
        self._writer.write(
            f"POST {route} HTTP/1.1\r\n{self._headers}Content-Length: {len(body)}\r\n\r\n".encode() + body
        )
        head = await self._reader.readuntil(b"\r\n\r\n")
        reply = await self._reader.readexactly(int(head.partition(b"content-length: ")[2].split()[0]))
        if not head.startswith(b"HTTP/1.1 200"):
            raise Refused(reply)
        return orjson.loads(reply)


if __name__ == "__main__":
    main()
