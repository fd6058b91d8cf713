"""A cheap guess at whether an English-only model can read a text."""

import re

from yoriai.index.english import STOP_WORDS

_SAMPLE = 400
_OTHER_SCRIPT = re.compile(r"[^\W\d_a-zA-Z\u00aa-\u024f\u1e00-\u1eff]")
_ACCENTED = re.compile(r"[\u00df-\u00f6\u00f8-\u024f\u1e00-\u1eff]")
# Common in other languages that use Latin letters, and not words of English.
_OTHER_FUNCTION_WORDS = frozenset(
    """der das und ist nicht ich ein eine mit auf wir sie zu von für dem le les et est une je pas nous vous dans pour
    avec que qui du des el los las es una por para con del muy se su il di che non sono della gli um uma não em os
    het een niet ik van voor zijn och att det jag är på nie się jest na bir ve bu için yang dan ini itu tidak saya
    dengan của và là không de la en""".split()  # noqa: SIM905
)


def is_foreign(text: str) -> bool:
    sample = text[:_SAMPLE]
    words = sample.lower().split()
    if not sample.isascii():
        # A character of Chinese or Japanese says as much as several letters.
        if 5 * len(_OTHER_SCRIPT.findall(sample)) > len(sample):
            return True
        foreign = sum(1 for word in sample.split() if word.islower() and _ACCENTED.search(word))
    elif _OTHER_FUNCTION_WORDS.isdisjoint(words):
        return False
    else:
        foreign = 0
    foreign += len(_OTHER_FUNCTION_WORDS.intersection(words))
    return foreign >= 2 and foreign > len(STOP_WORDS.intersection(words))
