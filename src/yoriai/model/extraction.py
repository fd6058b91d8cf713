"""What a language model read out of a memory."""

from dataclasses import dataclass, field

from yoriai.model.facts import Fact


@dataclass(slots=True)
class Extraction:
    memory_id: str
    facts: list[Fact] = field(default_factory=list)
    """Each cites the memory. An entity's type is the fact "is_a"."""
    refused: list[str] = field(default_factory=list)
    """What the model claimed and the text does not bear out, with the reason."""
