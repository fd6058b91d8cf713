"""Language models to pass to `yoriai.open(llm=...)`."""

from yoriai.providers.llms import LLM, AnthropicLLM, FunctionLLM, OpenAILLM

__all__ = ["LLM", "AnthropicLLM", "FunctionLLM", "OpenAILLM"]
