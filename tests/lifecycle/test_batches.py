import pytest


def test_a_row_can_cite_an_earlier_row_of_its_batch(open_store):
    mem, other = open_store(agent="a"), open_store(agent="b")
    mem.add_many([{"id": "s", "content": "source", "private": True}, {"content": "derived", "sources": ["s"]}])
    assert (mem.count(), other.count()) == (2, 0)
    mem.erase("s")
    assert mem.count() == 0


def test_the_rows_before_a_failing_iterator_are_stored(local):
    def rows():
        yield {"content": "read in time"}
        raise OSError("the disk went away")

    with pytest.raises(OSError, match="went away"):
        local.add_many(rows())
    assert local.count() == 1


@pytest.mark.parametrize("filters", [None, {"even": True}])
def test_a_listing_gives_each_memory_once_while_others_revise_them(mem, filters):
    ids = [str(number) for number in range(1_400)]
    mem.add_many({"id": id, "content": id, "metadata": {"even": int(id) % 2 == 0}} for id in ids)
    wanted, seen = ids[::2] if filters else ids, []
    for entry in mem.entries(filters):
        if len(seen) % 300 == 0:
            for id in (wanted[0], wanted[-1]):
                mem.revise(id, f"revised at {len(seen)}")
        seen.append(entry.id)
    assert seen == wanted and mem.count(filters) == len(wanted)
    assert [entry.id for entry in mem.entries(filters, newest_first=True, limit=70)] == wanted[::-1][:70]


def test_a_listing_pages_through_summaries_that_share_a_place_with_their_sources(local):
    local.archive(local.add("This shifts the end of the first page.").id)
    for opening in ("The", "Our"):
        local.add_many({"content": f"{opening} box {number} is in the basement."} for number in range(40))
    local.archive([summary.id for summary in local.consolidate().summaries])
    listed = [entry.id for entry in local.entries(archive=True)]
    assert len(set(listed)) == len(listed) == local.count(archive=True) == 121
