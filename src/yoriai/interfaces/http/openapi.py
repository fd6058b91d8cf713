"""The OpenAPI document, written from the table of operations."""

from collections.abc import Iterable
from typing import Any, get_args

from pydantic import BaseModel, ConfigDict, TypeAdapter, create_model
from pydantic.json_schema import JsonSchemaMode

import yoriai
from yoriai.api.operations import Operation
from yoriai.api.remote import wire
from yoriai.interfaces.http.responses import JSON
from yoriai.model.access import Token

Schema = dict[str, Any]


class Error(BaseModel, extra="allow"):
    type: str
    """The name of the error's class in the library, such as NotFound."""
    message: str


class Failure(BaseModel):
    error: Error


def document(operations: Iterable[Operation]) -> Schema:
    operations = list(operations)
    types: list[tuple[Any, JsonSchemaMode, TypeAdapter[Any]]] = [
        ("failure", "serialization", TypeAdapter(Failure)),
        ("token", "serialization", TypeAdapter(Token)),
    ]
    for operation in operations:
        result = get_args(operation.returns)[0] if operation.streams_result else operation.returns
        types.append((operation.name, "validation", TypeAdapter(_arguments(operation))))
        types.append((operation.name, "serialization", TypeAdapter(result)))
    schemas, shared = TypeAdapter.json_schemas(types, ref_template="#/components/schemas/{model}")
    failure = _response("What went wrong, and what to do next.", schemas["failure", "serialization"])

    def entry(name: str, result: Schema, **details: Any) -> Schema:
        return {"operationId": name, **details, "responses": {"200": result, "default": failure}}

    paths = {
        wire.PREFIX + operation.name: {
            "post": entry(
                operation.name,
                _response("The result.", schemas[operation.name, "serialization"], lines=operation.streams_result),
                **_request(operation, schemas[operation.name, "validation"]),
            )
        }
        for operation in operations
    }
    token = _response("The token that was sent.", schemas["token", "serialization"])
    paths[f"{wire.PREFIX}whoami"] = {"get": entry("whoami", token, summary="Show the caller's tenant, agent and role.")}
    for name, summary in (("healthz", "The process is up."), ("readyz", "The store answers.")):
        paths[f"/{name}"] = {"get": entry(name, _response(summary, {"type": "object"}), summary=summary, security=[])}
    return {
        "openapi": "3.1.0",
        "info": {"title": "yoriai", "version": yoriai.__version__},
        "paths": paths,
        "security": [{"token": []}],
        "components": {"schemas": shared["$defs"], "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
    }


def _arguments(operation: Operation) -> type[BaseModel]:
    # Aliases let an argument be called `schema` or `json`, which a model's field may not.
    fields: dict[str, Any] = {
        f"argument_{name}": (parameter.type, ... if parameter.required else parameter.default)
        for name, parameter in operation.parameters.items()
    }
    config = ConfigDict(extra="forbid", alias_generator=lambda field: field.removeprefix("argument_"))
    title = operation.name.title().replace(".", "").replace("_", "")
    return create_model(f"{title}Arguments", __config__=config, **fields)


def _request(operation: Operation, arguments: Schema) -> Schema:
    summary, _, details = operation.description.partition("\n\n")
    content, parameters = {JSON: {"schema": arguments}}, []
    if operation.access != "read":
        parameters.append(_parameter("Idempotency-Key", "header", "A repeat within a day gets the first reply."))
    if operation.streamed_parameter:
        content[wire.JSON_LINES] = {"schema": {"description": f"One of `{operation.streamed_parameter}` a line."}}
        parameters.append(_parameter("arguments", "query", "With JSON Lines, the other arguments as a JSON object."))
    return {
        "summary": summary,
        "description": f"{details}\n\nAccess: {operation.access}.".strip(),
        "tags": [operation.name.rpartition(".")[0] or "memory"],
        "parameters": parameters,
        "requestBody": {"required": True, "content": content},
    }


def _parameter(name: str, place: str, description: str) -> Schema:
    return {"name": name, "in": place, "description": description, "schema": {"type": "string"}}


def _response(description: str, schema: Schema, *, lines: bool = False) -> Schema:
    if lines:
        return {"description": "One item a line.", "content": {wire.JSON_LINES: {"schema": schema}}}
    return {"description": description, "content": {JSON: {"schema": schema}}}
