from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

import yoriai

THURSDAY = "2024-03-14T10:00"


@pytest.mark.parametrize(
    ("question", "first", "last"),
    [
        ("last Tuesday", "2024-03-12", "2024-03-13"),
        ("Tuesday last week", "2024-03-05", "2024-03-06"),
        ("on Friday", "2024-03-08", "2024-03-09"),
        ("what is due on Friday", "2024-03-15", "2024-03-16"),
        ("yesterday", "2024-03-13", "2024-03-14"),
        ("last week", "2024-03-04", "2024-03-11"),
        ("last weekend", "2024-03-09", "2024-03-11"),
        ("two months ago", "2024-01-01", "2024-02-01"),
        ("in the past 3 days", "2024-03-11", "2024-03-15"),
        ("on May 8th", "2023-05-08", "2023-05-09"),
        ("on 7 July, 2021", "2021-07-07", "2021-07-08"),
        ("on 2024-01-15?", "2024-01-15", "2024-01-16"),
        ("in the first week of May 2023", "2023-05-01", "2023-05-08"),
        ("last summer", "2023-06-01", "2023-09-01"),
        ("from March to May 2021", "2021-03-01", "2021-06-01"),
        ("between August 28th and October 13th", "2023-08-28", "2023-10-14"),
        ("in 1990-1995", "1990-01-01", "1996-01-01"),
        ("since January", "2024-01-01", "2024-03-14"),
        ("先週の火曜日", "2024-03-05", "2024-03-06"),
        ("一昨日", "2024-03-12", "2024-03-13"),
        ("三日前", "2024-03-11", "2024-03-12"),
        ("去年の１２月", "2023-12-01", "2024-01-01"),
        ("先月末", "2024-02-20", "2024-03-01"),
        ("令和5年3月1日", "2023-03-01", "2023-03-02"),
        ("3月1日から3月5日まで", "2024-03-01", "2024-03-06"),
    ],
)
def test_the_result_shows_the_range_that_was_understood(open_at, question, first, last):
    period = open_at(":memory:").search(question, now=THURSDAY).period
    assert (f"{period.start:%F}", f"{period.end:%F}") == (first, last)


@pytest.mark.parametrize(
    "question", ["May I march on?", "INV-2024-0042", "every Tuesday", "毎週火曜日", "$1999", "3日間"]
)
def test_look_alikes_are_not_dates(open_at, question):
    assert open_at(":memory:").search(question, now=THURSDAY).period is None


PIECES = ["0", "31", "99", "2024", "-", "/", " ", "Feb", "last", "week", "ago", "to", "since", "before", "years"]
PIECES += ["十", "〇", "三", "年", "月", "日", "前", "令和", "から", "先週", "末"]


@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=8), st.datetimes(datetime(3, 1, 1), datetime(9998, 1, 1)))
def test_any_date_like_text_gives_a_sound_range_or_none(pieces, now):
    with yoriai.open(":memory:", embedder=None) as mem:
        mem.add(text := "x " + "".join(pieces), time=now)
        period = mem.search(text, now=now).period
    assert period is None or period.start < period.end


@pytest.mark.parametrize(
    ("question", "decision", "routine", "day"),
    [
        ("What did we decide last Tuesday?", "We agreed to drop the old API.", "Stand-up is every Tuesday.", 12),
        ("先週の火曜日に何を決めた？", "古いAPIを廃止することで合意した。", "朝会は毎週火曜日です。", 5),
    ],
)
def test_that_days_decision_beats_a_mention_of_the_weekday(office, question, decision, routine, day):
    office.add(routine, time="2024-01-10T09:00")
    office.add(decision, time=f"2024-03-{day:02}T15:00")
    office.add(decision.replace("API", "SDK"), time="2024-02-20T15:00")
    assert office.search(question, now=THURSDAY)[0].content == decision


def test_days_are_the_tenants_days(office):
    office.configure(timezone="Asia/Tokyo")
    office.add("We picked the blue logo.", time="2024-03-13T00:30+09:00", id="tokyo")
    office.add("We picked the green logo.", time="2024-03-14T00:30+09:00")
    found = office.search("Which logo was picked yesterday?", now=THURSDAY)
    assert (found[0].id, found.period.start.isoformat()) == ("tokyo", "2024-03-13T00:00:00+09:00")


def test_a_relative_date_in_a_memory_is_read_as_of_when_it_was_said(office):
    office.add("I visited the museum yesterday.", speaker="Aiko", time="2023-05-08", id="wanted")
    office.add("I visited the aquarium today.", speaker="Aiko", time="2023-05-08")
    office.add("I visited the zoo yesterday.", speaker="Aiko", time="2023-05-10")
    assert office.search("Where did Aiko visit on 7 May 2023?")[0].id == "wanted"


def test_a_parsed_date_boosts_and_a_filter_excludes(office):
    office.add("The launch went well.", time="2023-01-01")
    assert office.search("How was the launch yesterday?", now=THURSDAY)[0].content == "The launch went well."
    assert not office.search("launch", filters={"time": {"$gte": "2024-03-13"}})


@pytest.mark.parametrize(
    ("question", "old", "new"),
    [
        ("When is the release?", "The release is on Friday.", "The release is on Monday."),
        ("Which database do we use?", "We use MySQL as our database.", "We switched our database to PostgreSQL."),
        ("会議室はどこ？", "定例の会議室は3階です。", "定例の会議室は5階に変更になりました。"),
    ],
)
def test_a_later_update_leads(office, question, old, new):
    office.add(new, time="2024-02-01")
    office.add(old, time="2024-01-01")
    found = office.search(question)
    assert [hit.content for hit in found[:2]] == [new, old]
    assert found[0].score >= found[1].score


@pytest.mark.parametrize("office", ["auto"], indirect=True)
def test_the_model_finds_an_update_in_other_words(office):
    office.add("Aiko lives in Tokyo.", time="2024-01-01")
    office.add("Aiko moved to Osaka.", time="2024-02-01")
    assert office.search("Where does Aiko live?")[0].content == "Aiko moved to Osaka."


@pytest.mark.parametrize("later", ["Aiko now has a cat.", "Aiko changed her password.", "Ben now lives in Osaka."])
def test_a_change_to_something_else_does_not_lead(office, later):
    office.add("Aiko lives in Tokyo.", time="2024-01-01")
    office.add(later, time="2024-02-01")
    assert office.search("Where does Aiko live?")[0].content == "Aiko lives in Tokyo."
