"""The official MCP client, on each transport."""

import os
import sys
from contextlib import asynccontextmanager

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client


def over_stdio(where, *options, after=(), mode="auto", **environment):
    """`options` are the command's global ones, and `after` those of `mcp`."""
    arguments = ["-m", "yoriai", "--db", str(where), "--embedder", "none", *options, "mcp", *after]
    launch = StdioServerParameters(command=sys.executable, args=arguments, env={**os.environ, **environment})
    return Client(launch, mode=mode)


@asynccontextmanager
async def over_http(url, token, mode="auto"):
    async with (
        httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}, timeout=60) as http,
        Client(streamable_http_client(f"{url}/mcp", http_client=http), mode=mode) as client,
    ):
        yield client


async def reply(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    return result.content[0].text
