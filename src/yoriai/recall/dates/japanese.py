"""Japanese dates. The patterns run on NFKC text, so digits are ASCII."""

import re
from datetime import datetime

from yoriai.recall.dates.calendar import Anchor, Rule, Span, day, months, third

Match = re.Match[str]

_DIGITS = "〇一二三四五六七八九"
_WEEKDAYS = "月火水木金土日"
_ERAS = {"令和": 2018, "平成": 1988, "昭和": 1925, "大正": 1911, "明治": 1867}
_YEARS = {"一昨年": -2, "おととし": -2, "再来年": 2, "去年": -1, "昨年": -1, "今年": 0, "来年": 1}
_MONTHS = {"先々月": -2, "再来月": 2, "先月": -1, "今月": 0, "来月": 1}
_WEEKS = {"先々週": -2, "再来週": 2, "先週": -1, "今週": 0, "来週": 1}
_DAYS = {
    **dict.fromkeys(("一昨日", "おととい"), -2),
    **dict.fromkeys(("明後日", "あさって"), 2),
    **dict.fromkeys(("昨日", "きのう", "昨夜", "昨晩"), -1),
    **dict.fromkeys(("今日", "本日", "今朝", "今夜", "今晩"), 0),
    "明日": 1,
}
_UNITS = {"日": "day", "週": "week", "月": "month", "年": "year"}
_SEASONS = {"春": 3, "夏": 6, "秋": 9, "冬": 12}
_THIRDS = {"上旬": 0, "初め": 0, "中旬": 1, "下旬": 2, "末": 2}

_NUMBER = rf"(?<![\d{_DIGITS}十])(?:\d{{1,3}}|[{_DIGITS}十]{{1,3}})"
_YEAR = (
    rf"(?:(?<!\d)(?P<year>[12]\d{{3}})年"
    rf"|(?P<era>{'|'.join(_ERAS)})(?P<reign>元|{_NUMBER})年|(?P<years>{'|'.join(_YEARS)}))"
)
_WITHIN_MONTH = rf"(?:の?(?P<day>{_NUMBER})日|の?(?P<part>{'|'.join(_THIRDS)}))?"
_UNIT = rf"(?P<count>{_NUMBER})(?P<unit>日|週|[かヶカケヵ箇]月|年)間?"


def _number(text: str) -> int:
    if text.isascii() or text == "元":
        return 1 if text == "元" else int(text)
    tens, has_ten, ones = text.rpartition("十")
    return (10 * _DIGITS.index(tens or "一") if has_ten else 0) + _DIGITS.index(ones or "〇")


def _year(match: Match, anchor: Anchor) -> int | None:
    if match["era"]:
        return _ERAS[match["era"]] + _number(match["reign"])
    if match["years"]:
        return anchor.now.year + _YEARS[match["years"]]
    return int(match["year"]) if match["year"] else None


def _within(month: Span, match: Match) -> Span:
    if match["day"]:
        return day(datetime(month[0].year, month[0].month, _number(match["day"])))
    return third(month, _THIRDS[match["part"]]) if match["part"] else month


def _date(match: Match, anchor: Anchor) -> Span:
    month = datetime(2000, _number(match["month"]), 1).month
    return anchor.yearly(lambda year: _within(months(year, month), match), _year(match, anchor))


def _whole_year(match: Match, anchor: Anchor) -> Span:
    first, count = (_SEASONS[match["season"]], 3) if match["season"] else (1, 12)
    return anchor.yearly(lambda year: months(year, first, count), _year(match, anchor))


def _week(match: Match, anchor: Anchor) -> Span:
    steps = _WEEKS[match["week"]]
    if match["weekday"]:
        return anchor.weekday(_WEEKDAYS.index(match["weekday"]), steps)
    return anchor.shifted("weekend" if match["end"] else "week", steps)


def _offset(match: Match, anchor: Anchor) -> Span:
    unit, steps = _UNITS[match["unit"][-1]], _number(match["count"]) * (-1 if match["side"] == "前" else 1)
    return day(anchor.shifted("day", 7 * steps - 3)[0], 7) if unit == "week" else anchor.shifted(unit, steps)


RULES = (
    Rule(rf"(?:{_YEAR}の?)?(?P<month>{_NUMBER})月{_WITHIN_MONTH}", _date),
    Rule(rf"{_YEAR}(?![前後間])(?:の?(?P<season>[春夏秋冬]))?", _whole_year),
    Rule(
        rf"(?P<month>{'|'.join(_MONTHS)}){_WITHIN_MONTH}",
        lambda match, anchor: _within(anchor.shifted("month", _MONTHS[match["month"]]), match),
        True,
    ),
    Rule(rf"(?P<week>{'|'.join(_WEEKS)})(?:の?(?P<weekday>[{_WEEKDAYS}])曜日?|(?P<end>末|の週末))?", _week, True),
    Rule("|".join(_DAYS), lambda match, anchor: anchor.shifted("day", _DAYS[match[0]]), True),
    Rule(
        rf"(?:過去|ここ|この|直近){_UNIT}",
        lambda match, anchor: anchor.trailing(_UNITS[match["unit"][-1]], _number(match["count"])),
        True,
    ),
    Rule(rf"{_UNIT}(?P<side>前|後)", _offset, True),
    Rule(
        rf"(?<!毎週)(?<!毎週の)(?<!隔週)([{_WEEKDAYS}])曜日?",
        lambda match, anchor: anchor.nearest_weekday(_WEEKDAYS.index(match[1])),
        True,
    ),
)
