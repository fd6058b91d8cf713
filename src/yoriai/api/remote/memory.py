"""A Memory whose operations run on a server."""

import inspect
import os
from collections.abc import Callable
from functools import wraps
from typing import Any, NoReturn, get_type_hints

from yoriai.api.memories.records import whole_entry
from yoriai.api.memory import Memory, operations
from yoriai.api.operations import Operation, namespace
from yoriai.api.remote.client import Client
from yoriai.model.entry import MemoryEntry
from yoriai.model.errors import AccessDenied, InvalidInput


class RemoteMemory(Memory):
    """Each operation is replaced by a request. Methods that are built on operations work as they are."""

    def __init__(self, url: str, token: str | None, tenant: str | None, agent: str | None) -> None:
        self._client = Client(url, token or os.environ.get("YORIAI_TOKEN"))
        try:
            self._token = self._client.whoami()
            for name, wanted, bound in (("tenant", tenant, self.tenant), ("agent", agent, self.agent)):
                if wanted not in (None, bound):
                    raise AccessDenied(f"The token's {name} is {bound!r}, not {wanted!r}. Use a token made for it.")
        except BaseException:
            self._client.close()
            raise
        self._forward(self, Memory, "")

    @property
    def tenant(self) -> str:
        return self._token.tenant

    @property
    def agent(self) -> str | None:
        return self._token.agent

    @property
    def _workspace(self) -> NoReturn:  # type: ignore[override]
        raise InvalidInput(f"This needs the store itself, so it cannot be done through {self._client.url}.")

    def close(self) -> None:
        self._client.close()

    def __repr__(self) -> str:
        return f"<Memory {self._client.url} tenant={self.tenant!r} agent={self.agent!r}>"

    def _forward(self, target: object, kind: type, prefix: str) -> None:
        for name, member in inspect.getmembers_static(kind):
            if isinstance(member, namespace):
                group = get_type_hints(member.func)["return"]
                vars(target)[name] = inner = object.__new__(group)
                self._forward(inner, group, f"{prefix}{name}.")
            elif (operation := operations().get(prefix + name)) and not operation.local:
                vars(target)[name] = self._stub(operation, getattr(target, name))

    def _stub(self, operation: Operation, method: Callable[..., Any]) -> Callable[..., Any]:
        signature = inspect.signature(method)

        @wraps(method)
        def request(*positional: Any, **named: Any) -> Any:
            arguments = signature.bind(*positional, **named).arguments
            if operation.name == "add" and isinstance(arguments["content"], MemoryEntry):
                arguments = self._spread(whole_entry(arguments["content"], len(arguments) > 1), operation)
            return self._client.call(operation, arguments)

        return request

    def _spread(self, entry: MemoryEntry, add: Operation) -> dict[str, Any]:
        if entry.agent not in (None, self.agent):
            raise InvalidInput(f"This handle writes as {self.agent!r}, so agent cannot be {entry.agent!r}.")
        return {name: getattr(entry, name) for name in add.parameters if hasattr(entry, name)}
