"""Language models. Nothing needs one: they word answers and summaries, and extract facts."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from types import ModuleType
from typing import Any

from yoriai.model import checks, clock
from yoriai.model.errors import InvalidInput, ModelError
from yoriai.model.extras import needs_extra

LLM_VARIABLE = "YORIAI_LLM"

Schema = dict[str, Any]


class LLM(ABC):
    """Subclass this, or pass any function from a prompt to a reply."""

    name: str
    """Recorded in the query log."""

    @abstractmethod
    def complete(self, instructions: str, prompt: str, max_tokens: int, schema: Schema | None) -> str | None:
        """One reply. `schema` is the JSON Schema that it should follow, for models that can be held to one."""

    def reply(self, instructions: str, prompt: str, *, max_tokens: int = 1_024, schema: Schema | None = None) -> str:
        """`complete`, with its result checked and every failure raised as a ModelError."""
        try:
            text = self.complete(instructions, prompt, max_tokens, schema)
        except ModelError:
            raise
        except Exception as error:  # a user's function may raise anything
            raise ModelError(f"The LLM {self.name!r} failed: {type(error).__name__}: {error}") from error
        try:
            return checks.text("" if text is None else text, "its reply").strip()
        except InvalidInput as error:
            raise ModelError(f"The LLM {self.name!r} failed: {error}") from None


class FunctionLLM(LLM):
    def __init__(self, function: Callable[[str], str], name: str | None = None) -> None:
        self._function = function
        self.name = name or str(getattr(function, "__name__", type(function).__name__))

    def complete(self, instructions: str, prompt: str, max_tokens: int, schema: Schema | None) -> str:
        return self._function(f"{instructions}\n\n{prompt}")


class _ServedLLM(LLM):
    """A model behind an official SDK. `options` go into every request."""

    _provider: str
    """The name of the SDK, and of the extra that installs it."""

    def __init__(
        self,
        model: str,
        *,
        base_url: str | None = None,
        api_key: str | None = None,
        timeout: float = 60,
        retries: int = 2,
        **options: Any,
    ) -> None:
        with needs_extra(self._provider):
            self._sdk = import_module(self._provider)
        self.name = f"{self._provider}:{checks.name(model, 'model')}"
        self._options = {"model": model, **options}
        patience = {
            "timeout": clock.parse_duration(timeout, "timeout"),
            "max_retries": checks.whole(retries, "retries", 0),
        }
        self._client = self._connect(api_key, base_url=base_url, **patience)

    @abstractmethod
    def _connect(self, api_key: str | None, **settings: Any) -> Any: ...


class OpenAILLM(_ServedLLM):
    """Any OpenAI-compatible chat endpoint: OpenAI, Ollama, llama.cpp or vLLM.

    `base_url` and `api_key` default to $OPENAI_BASE_URL and $OPENAI_API_KEY.
    """

    _provider = "openai"

    def _connect(self, api_key: str | None, **settings: Any) -> Any:
        # Local servers take no key, but the SDK insists on one.
        return self._sdk.OpenAI(api_key=api_key or os.environ.get("OPENAI_API_KEY") or "none", **settings)

    def complete(self, instructions: str, prompt: str, max_tokens: int, schema: Schema | None) -> str | None:
        # OpenAI's newer models refuse the old name of this limit, and some local servers ignore the new one.
        limit = "max_completion_tokens" if self._client.base_url.host == "api.openai.com" else "max_tokens"
        request: dict[str, Any] = {limit: max_tokens, **self._options}
        if schema:
            shape = {"name": "reply", "schema": schema, "strict": True}
            request["response_format"] = {"type": "json_schema", "json_schema": shape}
        with _explained(self._sdk, self.name):
            reply = self._client.chat.completions.create(
                messages=[{"role": "system", "content": instructions}, {"role": "user", "content": prompt}], **request
            )
        return reply.choices[0].message.content if reply.choices else None


class AnthropicLLM(_ServedLLM):
    """Anthropic's Messages API. `api_key` defaults to $ANTHROPIC_API_KEY."""

    _provider = "anthropic"

    def _connect(self, api_key: str | None, **settings: Any) -> Any:
        return self._sdk.Anthropic(api_key=api_key, **settings)

    def complete(self, instructions: str, prompt: str, max_tokens: int, schema: Schema | None) -> str:
        request: dict[str, Any] = {"max_tokens": max_tokens, **self._options}
        if schema:
            request["output_config"] = {"format": {"type": "json_schema", "schema": schema}}
        with _explained(self._sdk, self.name):
            reply = self._client.messages.create(
                system=instructions, messages=[{"role": "user", "content": prompt}], **request
            )
        return "".join(block.text for block in reply.content if block.type == "text")


@contextmanager
def _explained(sdk: ModuleType, name: str) -> Iterator[None]:
    """The SDKs' own messages are left out, because the body of a refusal can quote the key."""
    try:
        yield
    except sdk.APITimeoutError:
        raise ModelError(f"The LLM {name!r} timed out. Try again, or raise its timeout.") from None
    except sdk.APIConnectionError:
        raise ModelError(f"The LLM {name!r} cannot be reached. Check its base_url, and that it is running.") from None
    except sdk.APIStatusError as error:
        advice = {401: "Check the API key", 404: "Check the model's name", 429: "Its rate limit was reached; try later"}
        hint = advice.get(error.status_code, "See the server's log")
        raise ModelError(f"The LLM {name!r} answered {error.status_code}. {hint}.") from None


LLMLike = LLM | str | Callable[[str], str] | None

_PROVIDERS: dict[str, Callable[[str], LLM]] = {"openai": OpenAILLM, "anthropic": AnthropicLLM}


def resolve(llm: object) -> LLM | None:
    """The model for the `llm` argument: an LLM, a function, "openai:MODEL" or "anthropic:MODEL"."""
    if llm is None or isinstance(llm, LLM):
        return llm
    if callable(llm):
        return FunctionLLM(llm)
    if isinstance(llm, str):
        provider, _, model = llm.partition(":")
        if provider in _PROVIDERS and model:
            return _PROVIDERS[provider](model)
    raise InvalidInput(f'llm must be "openai:MODEL", "anthropic:MODEL", an LLM or a function, not {llm!r:.80}.')
