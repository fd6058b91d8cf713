"""Two council-ai skills that give a chain a memory: one recalls before the model, one remembers after it.

    python -m venv .venv-council
    .venv-council/bin/pip install . -r examples/council/requirements.txt
    .venv-council/bin/python examples/council/memory_skill.py

The model here is a script that shows what it was sent. Any council `LLMBase` can take its place.
"""

from collections.abc import Sequence

from council.agents import Agent
from council.chains import Chain
from council.contexts import ChatMessage, SkillContext
from council.llm import LLMBase, LLMMessage
from council.mocks import MockLLM
from council.skills import LLMSkill, SkillBase

import yoriai


class RecallSkill(SkillBase):
    """Hands the next skill the user's message, after whatever the store knows about it."""

    def __init__(self, memory: yoriai.Memory, max_tokens: int = 600) -> None:
        super().__init__("recall")
        self._memory = memory
        self._max_tokens = max_tokens

    def execute(self, context: SkillContext) -> ChatMessage:
        question = _question(context)
        recalled = self._memory.context(question, max_tokens=self._max_tokens)
        return self.build_success_message(f"{recalled.text}\n\n{question}" if recalled.used else question, recalled)


class RememberSkill(SkillBase):
    """Stores what the user said, and passes the model's reply on. The reply is not stored as a fact."""

    def __init__(self, memory: yoriai.Memory, session: str) -> None:
        super().__init__("remember")
        self._memory = memory
        self._session = session

    def execute(self, context: SkillContext) -> ChatMessage:
        entry = self._memory.add(_question(context), speaker="user", session=self._session)
        return self.build_success_message(context.current.try_last_message.unwrap().message, entry)


def _question(context: SkillContext) -> str:
    return context.chat_history.try_last_user_message.unwrap().message


def assistant(memory: yoriai.Memory, llm: LLMBase, session: str) -> Agent:
    skills = [RecallSkill(memory), LLMSkill(llm, system_prompt="Answer briefly."), RememberSkill(memory, session)]
    return Agent.from_chain(Chain("assistant", "Answers from the team's memory.", skills))


def echo(messages: Sequence[LLMMessage]) -> list[str]:
    return [f"The model was sent:\n{messages[-1].content}"]


if __name__ == "__main__":
    with yoriai.open(":memory:") as memory:
        for session, text in (("monday", "I am allergic to peanuts."), ("friday", "What am I allergic to?")):
            result = assistant(memory, MockLLM(action=echo), session).execute_from_user_message(text)
            print(f"{session}: {result.best_message.message}\n")
