"""The optional things that a caller brings: an encryption key and a language model."""

import os
from functools import cached_property
from typing import ClassVar

from yoriai.api.handle import Handle
from yoriai.providers import cipher, llms


class Provided(Handle):
    _OPTIONS: ClassVar[tuple[str, ...]] = ("key", "llm")

    def _start(self) -> None:
        self._cipher = self._workspace.cipher = cipher.resolve(self._options.get("key"))
        if "llm" in self._options:
            self._llm = llms.resolve(self._options["llm"])
        super()._start()

    @cached_property
    def _llm(self) -> llms.LLM | None:
        """A model named by the environment loads on first use, because its SDK is slow to import."""
        return llms.resolve(os.environ.get(llms.LLM_VARIABLE) or None)
