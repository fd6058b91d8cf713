"""The parts of a text that one changed word would falsify: its numbers, dates and negations.

Embeddings barely see these, so they are compared exactly. Where a word might be one, it counts as one.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import cache

from yoriai.index import tokens
from yoriai.index.english import STOP_WORDS
from yoriai.index.tokens import HAN, KATAKANA, UNSPACED


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_NUMBERS = _words(
    """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen
    eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety hundred hundreds thousand thousands million
    millions billion billions trillion dozen dozens half quarter third thirds once twice double triple minus first
    second fourth fifth sixth seventh eighth ninth tenth eleventh twelfth ii iii iv vi vii viii ix xi xii"""
)
_RELATIVE_DATES = _words("today tonight tomorrow yesterday ago last next")
_WEEKDAYS = _words(
    "monday tuesday wednesday thursday friday saturday sunday mon tue tues wed thu thur thurs fri sat sun"
)
_DATES = _words(
    """january february march april may june july august september october november december jan feb mar apr jun jul
    aug sep sept oct nov dec spring summer autumn fall winter morning noon afternoon evening night midnight weekend
    weekday hour day week month year hourly daily nightly weekly monthly quarterly yearly annually christmas easter"""
)
_ANY_DATE = _RELATIVE_DATES | _WEEKDAYS | _DATES
_NEGATIONS = _words("not no non never none nobody nothing nowhere neither nor without except hardly barely rarely")
_REACH = 6

_CONTRACTED_NOT = re.compile(r"\b(?:can't|cannot|won't|(?:do|does|did|is|are|was|were|has|have|ca|wo)nt)\b|n't\b")
# A figure keeps its sign, currency and separators: -5, $5, 5%, 1.5, 9:30 and INV-5 all differ from 5.
_LETTER = rf"[^\W{UNSPACED}]"
_PIECE = re.compile(rf"[-+<>≤≥~$€£¥]{{0,8}}{_LETTER}+(?:(?:[-./:]|(?<=\d),(?=\d)){_LETTER}+)*%?|[<>≤≥≠]|!=")
_NUMERALS = "〇零一二三四五六七八九十百千万億亿兆半两兩"
_UNSPACED_RELATIVE_DATE = re.compile(
    r"[今昨明先来來去再翌前毎每上下本这這后後一]{1,4}[个個]?[日週周月年天夜朝晩晚]|きのう|あした|あす|きょう|おととい|あさって"
    r"|[月火水木金土日]曜|(?:星期|礼拜|[周週])[一二三四五六日天末]"
)
_UNSPACED_PARTICULAR = re.compile(
    rf"[\d{_NUMERALS}]+[{HAN}{KATAKANA}つ]?|ひとつ|ふたつ|みっつ|午[前後]|[上中下]午|[春夏秋冬朝昼夕夜晩晚]"
    rf"|[不非未無无没沒否勿别禁].?|(?:[{HAN}{KATAKANA}][ぁ-ゖ]{{0,6}}?)?(?:な[いかくけし]|ません|ず|ぬ|だめ|ダメ)"
)

_OPPOSITES = """on:off up:down in:out above:below over:under before:after more:less most:least all:some
    true:false yes:no good:bad better:worse best:worst high:low higher:lower hot:cold early:late earlier:later
    fast:slow big:small large:small long:short old:new cheap:expensive left:right north:south east:west min:max
    minimum:maximum inside:outside internal:external public:private required:optional safe:dangerous present:absent
    alive:dead happy:sad like,love,enjoy:hate,dislike,avoid start,begin,continue,resume:stop,end,quit,pause,cancel
    open:close,shut add:remove,delete buy:sell win:lose pass,succeed,success,work:fail,failure,broken
    accept,approve,allow,permit,grant,confirm:reject,deny,refuse,decline,forbid,block,ban,revoke,cancel
    increase,rise,raise,grow:decrease,fall,drop,lower,reduce,shrink enable:disable include:exclude import:export
    upgrade:downgrade encrypt:decrypt online:offline hire,join:fire,leave,left lend:borrow send:receive
    可能:禁止 成功:失敗,失败 賛成:反対 承認:却下 増:減 增:减 好:嫌 開:閉 开:关 高:低,安 前:後,后 上:下 買:売 买:卖"""
_AFFIXED = re.compile(r"\b(?:un|in|im|ir|il|dis|non|de|anti|mis|ab|a)-?([a-z]{3,})|\b([a-z]{3,})(?:less|-free)\b")


def of(text: str) -> tuple[str, ...]:
    """In the order that they come, so that "from 3 to 5" is not "from 5 to 3"."""
    plain = _CONTRACTED_NOT.sub(" not", tokens.normalise(text))
    found = list(_in_words([word for piece in _PIECE.findall(plain) for word in _split(piece)]))
    if not plain.isascii():
        found += _UNSPACED_RELATIVE_DATE.findall(plain) + _UNSPACED_PARTICULAR.findall(plain)
    return tuple(found)


def depend_on_the_day(particulars: Collection[str]) -> bool:
    """Words such as "tomorrow" and "on Friday" name another date each day that they are said."""
    return any(
        one.partition(" ")[0] in _RELATIVE_DATES or one in _WEEKDAYS or _UNSPACED_RELATIVE_DATE.fullmatch(one)
        for one in particulars
    )


def figures(text: str) -> set[str]:
    return set(re.findall(r"\d+(?:[.,:]\d+)*", tokens.normalise(text)))


def gist(text: str) -> set[str]:
    """The particulars without the words around them, which a rewording may change."""
    return {one.partition(" ")[0] for one in of(text)}


def denied_terms(text: str) -> set[str]:
    """The terms that words such as "unsafe" and "stateless" may be the opposite of."""
    return {term for match in _AFFIXED.finditer(tokens.normalise(text)) for term in tokens.terms(match[1] or match[2])}


def are_opposed(only_first: frozenset[str], only_second: frozenset[str]) -> bool:
    """Whether one text has a term where the other has its opposite."""
    return any(not only_second.isdisjoint(_opposites()[term]) for term in only_first & _opposites().keys())


@cache
def _opposites() -> dict[str, set[str]]:
    found: defaultdict[str, set[str]] = defaultdict(set)
    for pair in _OPPOSITES.split():
        poles = [{max(tokens.terms(word), key=len) for word in pole.split(",")} for pole in pair.split(":")]
        for these, those in (poles, poles[::-1]):
            for term in these:
                found[term] |= those
    return found


def _split(piece: str) -> list[str]:
    return (
        [piece] if piece.isalpha() or any(map(str.isdigit, piece)) else list(filter(None, re.split(r"[-./:]", piece)))
    )


def _in_words(words: Sequence[str]) -> Iterator[str]:
    for position, word in enumerate(words):
        if word in _NEGATIONS:  # with what it negates, so that it cannot move to another clause
            before, after = words[max(position - _REACH, 0) : position], words[position + 1 : position + 1 + _REACH]
            yield f"not {_nearest(before[::-1])} {_nearest(after)}"
        elif word in _NUMBERS or word in ("last", "next") or not word.isalpha():  # with its unit
            unit = words[position + 1] if position + 1 < len(words) else ""
            yield f"{word} {unit if unit == 'am' else _nearest([unit])}"
        elif word in _ANY_DATE or word.removesuffix("s") in _ANY_DATE:
            yield word


def _nearest(words: Sequence[str]) -> str:
    word = next((word for word in words if word not in STOP_WORDS), "")
    return "".join(tokens.terms(word))
