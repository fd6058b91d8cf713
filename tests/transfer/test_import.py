import json
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.embedders import Unreliable
from support.programs import cli, cli_json
from support.traces import traces

import yoriai
from yoriai import InvalidInput, NotFound


@pytest.fixture
def store(open_at):
    return open_at(":memory:")


@pytest.fixture
def saved(tmp_path):
    def save(name, data, encoding="utf-8"):
        (path := tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        text = data if isinstance(data, str) else json.dumps(data, indent=1)
        path.write_bytes(text.encode(encoding))
        return path

    return save


def lines(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def contents(mem):
    return [entry.content for entry in mem.entries()]


def test_importing_twice_adds_nothing_even_for_rows_with_no_id(open_store, saved):
    ok = {"content": "ok", "speaker": "Aiko", "session": "s"}
    path = saved("chat.jsonl", lines(ok, ok, {"content": "A fact"}, {"content": "A fact"}, {"id": 1, "content": "One"}))
    mem = open_store(embedder=(embedder := Unreliable(lambda text: False)))
    assert (mem.import_(path).added, contents(mem)) == (4, ["ok", "ok", "A fact", "One"])
    for entry in list(mem.entries()):
        mem.revise(entry.id, f"{entry.content}!")
    embedder.embedded.clear()
    assert (mem.import_(path).unchanged, mem.count(), embedder.embedded) == (5, 4, [])
    assert mem.import_(saved("chat.jsonl", lines(ok, ok, ok))).added == 1


def test_two_imports_at_once_store_each_row_once(open_store, saved):
    path = saved("chat.jsonl", lines(*({"content": f"turn {n}", "speaker": "A"} for n in range(1_200))))
    handles = [open_store(), open_store()]
    threads = [threading.Thread(target=mem.import_, args=(path,)) for mem in handles]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert handles[0].count() == 1_200


def test_an_erased_row_leaves_no_hash_of_its_text(store, saved):
    store.import_(path := saved("pin.jsonl", lines({"content": "The PIN is 1234", "speaker": "A"})))
    (fingerprint,) = (line["fingerprint"] for line in store.export_rows() if line["table"] == "imported")
    store.erase(filters={"speaker": "A"})
    assert traces(store, fingerprint[:12]) == set()
    assert store.import_(path).added == 1


@pytest.mark.parametrize("name", ["rows.jsonl", "rows.csv"])
def test_a_files_own_kind_status_and_version_are_its_metadata(store, saved, name):
    row = {"content": "A bug", "kind": "defect", "status": "closed", "version": 3, "outcome": "fixed"}
    store.import_(saved(name, lines(row) if "json" in name else f"{','.join(row)}\nA bug,defect,closed,3,fixed\n"))
    (entry,) = store.entries()
    assert {"content": entry.content, **entry.metadata} == row
    assert (entry.kind, entry.status, entry.version) == ("memory", "active", 1)


def test_bad_rows_are_named_with_their_lines(store, saved):
    path = saved(
        "rows.jsonl", '{"content": "One"}\n\n{"content": ""}\n{broken\n[1]\n{"content": "Two", "tier": "gold"}'
    )
    with pytest.raises(InvalidInput, match=r"(?s)4 rows.*line 3: content is empty.*tier=metadata.*Nothing was"):
        store.import_(path)
    assert store.count() == 0
    report = store.import_(path, skip_bad=True, columns={"tier": "metadata"})
    assert [problem.place for problem in report.problems] == [f"rows.jsonl, line {n}" for n in (3, 4, 5)]
    assert contents(store) == ["One", "Two"]


def test_an_id_with_new_text_is_refused_unless_it_is_an_update(store, saved):
    store.add("Old", id="a")
    path = saved("rows.jsonl", lines({"content": "First"}, {"id": "a", "content": "New"}, {"content": "Last"}))
    with pytest.raises(InvalidInput, match=r"(?s)line 2: .*--update.*2 memories were new"):
        store.import_(path)
    assert store.import_(path, update=True).revised == 1
    assert [entry.content for entry in store.history("a")] == ["Old", "New"]


def test_a_row_that_the_store_refuses_does_not_stop_the_rest(store):
    report = store.import_rows([{"content": "One"}, {"content": "x", "sources": ["absent"]}, {"content": "Two"}, 3])
    assert (contents(store), sorted(problem.place for problem in report.problems)) == (
        ["One", "Two"],
        ["row 1", "row 3"],
    )


CLEAN = 'id,content,time,prio,zip\n1,"Café, then ""home""",2024-03-13,10,007\n2,"Two\nlines",2024-03-14T09:30,9,010\n'


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (CLEAN, {}),
        ("\ufeff" + CLEAN.replace("\n", "\r\n"), {}),
        (CLEAN.replace(",", ";").replace("é;", "é,"), {}),
        ("sep=\t\n" + CLEAN.replace(",", "\t").replace("é\t", "é,"), {}),
        (CLEAN.replace("id,content,time", "ID, Content ,TIME"), {}),
        ("Notes\n,,,,\n" + CLEAN.replace("007\n", "007\n\n,,,,\n"), {}),
        (CLEAN.replace("2024-03-13", "13/03/2024").replace("2024-03-14T09:30", "3/14/2024 9:30 AM"), {}),
        (CLEAN.replace("2024-03-13", "2024年3月13日").replace("2024-03-14T", "14 March 2024 "), {}),
        (CLEAN.replace("content", "Comment"), {"columns": {"comment": "content"}}),
        (CLEAN, {"encoding": "utf-16"}),
    ],
)
def test_a_csv_file_as_people_save_it(store, saved, text, options):
    store.import_(saved("rows.csv", text, options.get("encoding", "utf-8")), **options)
    assert [(one.id, one.content, f"{one.time:%F %R}", one.metadata) for one in store.entries()] == [
        ("1", 'Café, then "home"', "2024-03-13 00:00", {"prio": 10, "zip": "007"}),
        ("2", "Two\nlines", "2024-03-14 09:30", {"prio": 9, "zip": "010"}),
    ]


@pytest.mark.parametrize(
    ("text", "encoding", "cause"),
    [
        ("content,date\nA,01/02/2024\n", "utf-8", "line 2: 01/02/2024 could be .* --date-order"),
        ("content,time\nA,March\n", "utf-8", "line 2: 'March' is not a whole date"),
        ("content,time\nA,2024-03-01 09:00 CST\n", "utf-8", "not a whole date"),
        ("content\n東京\n", "cp932", "not in utf-8. .* --encoding"),
        ("a,b\n1,2\n", "utf-8", "--column NAME=content"),
        ("content,a,a\nA,1,2\n", "utf-8", "two columns are named 'a'"),
        ("id,content\n1,one, two\n", "utf-8", "line 2: It has more cells"),
        ('id,content\n1,"one\n2,two\n', "utf-8", "line 2: Its quotes"),
        ("content,user_id\nA,alice\nB,bob\n", "utf-8", "2 users: 'alice', 'bob'"),
    ],
)
def test_an_unclear_csv_file_gets_a_message_with_the_cause(store, saved, text, encoding, cause):
    with pytest.raises(InvalidInput, match=cause):
        store.import_(saved("rows.csv", text, encoding))
    assert store.count() == 0


@pytest.mark.parametrize(
    ("separator", "cells", "values", "noticed"),
    [
        (",", ["1,250.5", "3"], [1250.5, 3], False),
        (";", ["1.250,50", "0,25"], [1250.5, 0.25], False),
        (",", ["TRUE", "false"], [True, False], False),
        (",", ["01/02/2024", "13/02/2024"], ["2024-02-01", "2024-02-13"], False),
        (",", ["01/02/2024", "03/02/2024"], None, True),
        (";", ["1.234", "5"], None, True),
        (",", ["101,102", "7"], None, True),
        (",", ["1.9", "1.10"], None, True),
        (",", ["12345678901234567890", "1"], None, True),
        (",", ["007", "010"], None, False),
    ],
)
def test_a_column_is_converted_only_when_nothing_is_lost(store, saved, separator, cells, values, noticed):
    rows = [("content", "value"), *((f"row {number}", f'"{cell}"') for number, cell in enumerate(cells))]
    report = store.import_(saved("rows.csv", "\n".join(map(separator.join, rows))))
    assert [entry.metadata["value"] for entry in store.entries()] == (values or cells)
    assert ["kept as text" in notice for notice in report.notices] == [True] * noticed


def test_a_date_order_settles_an_ambiguous_date(store, saved):
    store.import_(saved("rows.csv", "text,Date\nA,01/02/2024\n"), date_order="dmy")
    assert [(f"{one.time:%F}", one.metadata) for one in store.entries()] == [("2024-02-01", {"Date": "2024-02-01"})]


def test_a_folder_of_notes(store, saved):
    guide = "---\ntitle: Guide\ndate: 2024-03-01\ntags: [ops, no]\n---\nIntro.\n\n"
    guide += "# Deploy\n## Steps\n```\n# not a heading\n```\n"
    saved("ops/guide.md", guide + "\nRollback\n--------\nUndo it.\n# Only a heading\n")
    saved(".hidden/secret.md", "Hidden")
    saved("picture.png", "")
    report = store.import_(folder := saved("todo.txt", "First\nparagraph.\n \nSecond.\n").parent)
    assert [(entry.title, entry.content, entry.source) for entry in store.entries()] == [
        ("Guide", "Intro.", "ops/guide.md"),
        ("Guide > Deploy > Steps", "```\n# not a heading\n```", "ops/guide.md"),
        ("Guide > Deploy > Rollback", "Undo it.", "ops/guide.md"),
        ("Guide", "Only a heading", "ops/guide.md"),
        ("todo", "First\nparagraph.", "todo.txt"),
        ("todo", "Second.", "todo.txt"),
    ]
    assert store.count({"tags": {"$contains": "no"}, "time": "2024-03-01"}) == 4
    assert (report.skipped, store.import_(folder).added) == ({".png files": 1}, 0)


MEM0 = [
    {
        "id": f"id-{user}",
        "memory": f"{user} likes tea",
        "hash": "0f",
        "user_id": user,
        "run_id": "run-1",
        "metadata": {"topic": "food"},
        "categories": ["likes"],
        "created_at": "2025-02-27T16:33:20.557-07:00",
        "updated_at": None,
    }
    for user in ("alice", "bob")
]


@pytest.mark.parametrize("data", [MEM0, {"results": MEM0}, json.dumps({"count": 2, "next": None, "results": MEM0})])
def test_mem0s_users_are_never_mixed_silently(store, saved, data):
    path = saved("mem0.json", data)
    for options in ({}, {"user": "carol"}):
        with pytest.raises(InvalidInput, match="'alice', 'bob'"):
            store.import_(path, **options)
    assert store.import_(path, user="bob").skipped == {"rows of other users": 1}
    (entry,) = store.entries()
    assert (entry.id, entry.content, entry.session, entry.time.hour) == ("id-bob", "bob likes tea", "run-1", 16)
    assert entry.metadata == {"topic": "food", "categories": ["likes"], "user_id": "bob"}
    assert store.import_(path, mix_users=True).added == 1


def test_taking_one_user_leaves_out_relations_that_may_be_anothers(store, saved):
    relations = [{"source": "alice", "relationship": "allergic_to", "target": "nuts"}]
    report = store.import_(saved("mem0.json", {"results": MEM0, "relations": relations}), user="bob")
    assert (report.added, len(report.skipped), traces(store, "nuts")) == (1, 2, set())


def test_mem0s_pages_expiries_and_relations(store, saved):
    results = [MEM0[0] | {"id": year, "expiration_date": f"{year}-01-01"} for year in ("2020", "2150")]
    relations = [{"source": "alice", "relationship": "likes", "target": "tea"}]
    path = saved("mem0.json", {"count": 9, "next": "page-2", "results": results, "relations": relations})
    report = store.import_(path)
    assert (report.skipped, report.others) == ({"memories that have expired": 1}, {"facts": 1})
    assert "one page of 9" in report.notices[0]
    assert store.get("2150").expires_at.year == 2150
    assert store.import_(path).unchanged == 1


def test_one_tenant_for_each_user_from_the_command_line(open_at, saved, tmp_path):
    store = {"YORIAI_DB": str(tmp_path / "team.db"), "YORIAI_EMBEDDER": "none"}
    refused = cli("import", path := saved("mem0.json", MEM0), **store)
    assert (refused.returncode, "--tenant-per-user" in refused.stderr) == (2, True)
    assert cli_json("import", path, "--tenant-per-user", **store).keys() == {"alice", "bob"}
    assert contents(open_at(store["YORIAI_DB"], tenant="bob")) == ["bob likes tea"]


def test_the_mcp_memory_servers_file(store, saved):
    entity = {"type": "entity", "name": "Mika Sato", "entityType": "person", "observations": ["Drinks tea"], "age": 30}
    relation = {"type": "relation", "from": "Mika Sato", "to": "Undeclared Ltd", "relationType": "works_at"}
    path = saved("memory.json", json.dumps(entity) + json.dumps(relation))
    assert store.import_(path).others == {"entities": 1, "facts": 1}
    mika = store.entities.get("Mika Sato")
    assert (mika.type, mika.properties) == ("person", {"age": 30})
    assert [entry.content for entry in store.entities.mentions("Mika Sato")] == ["Drinks tea"]
    assert store.facts.get("Mika Sato", "works_at")[0].object == "Undeclared Ltd"
    again = store.import_(path)
    assert (again.added, again.others) == (0, {})


def test_only_the_active_branch_of_a_chatgpt_conversation(store, saved):
    def node(parent, role, *parts, **more):
        content = {"content_type": "text", "parts": parts}
        return {"parent": parent, "message": {"author": {"role": role}, "content": content, **more}}

    mapping = {
        "root": {"parent": None, "message": None},
        "system": node("root", "system", "You are helpful."),
        "abandoned": node("system", "user", "Where is Kyto?"),
        "asked": node("system", "user", {"asset_pointer": "file"}, "Where is Kyoto?", create_time=1714585031.15),
        "call": node("asked", "assistant", "search(kyoto)", recipient="browser"),
        "answer": node("call", "assistant", "In Japan【6†source】."),
    }
    conversation = {"id": "c1", "title": "Kyoto", "mapping": mapping, "current_node": "answer"}
    report = store.import_(saved("conversations.json", [conversation]))
    assert [(one.speaker, one.content, one.session, f"{one.time:%F}") for one in store.entries()] == [
        ("user", "Where is Kyoto?", "c1", "2024-05-01"),
        ("assistant", "In Japan.", "c1", "2024-05-01"),
    ]
    assert sorted(report.skipped.values()) == [1, 2]


def test_what_entries_prints_can_be_imported(open_at, store, saved, tmp_path):
    note = open_at(tmp_path / "a.db").add("A note", {"status": "open"})
    store.import_(saved("entries.json", cli("--db", tmp_path / "a.db", "entries", "--json").stdout))
    assert (store.get(note.id).metadata, store.get(note.id).time) == ({"status": "open"}, note.created_at)


def test_a_missing_or_unknown_file(store, saved, tmp_path):
    with pytest.raises(NotFound, match="no file"):
        store.import_(tmp_path / "absent.csv")
    with pytest.raises(InvalidInput, match="--format"):
        store.import_(saved("book.xlsx", "x"))


KEYS = "content memory mapping current_node message results relations observations name relationType time metadata"
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=4),
)
PIECES = st.sampled_from([*'\n,;"#:{}[]', "---\n", "content", "time", "1/2/3", "a: ", "&x *x", "\0", "9" * 30])


@pytest.mark.parametrize("suffix", ["json", "csv", "md"])
@given(
    text=st.lists(PIECES | st.text(max_size=3) | VALUES.map(json.dumps), max_size=20).map("".join)
    | VALUES.map(json.dumps)
)
def test_any_file_is_imported_or_clearly_refused(tmp_path_factory, suffix, text):
    (path := tmp_path_factory.getbasetemp() / f"fuzz.{suffix}").write_text(text, "utf-8")
    with yoriai.open(":memory:", embedder=None) as mem:
        try:
            report = mem.import_(path, skip_bad=True)
        except InvalidInput:
            assert mem.count() == 0
        else:
            assert (mem.count(), mem.import_(path, skip_bad=True).added) == (report.added, 0)


def test_an_edited_section_supersedes_the_one_imported_before(store, saved):
    guide = "# Deploy\n\nWe deploy from the {} branch each week.\n\n# Lunch\n\nAt noon.\n"

    def current():
        return [hit.content for hit in store.search("deploy branch") if not hit.past]

    for branch, superseded in (("main", 0), ("release", 1), ("release", 0), ("main", 1)):
        assert store.import_(saved("guide.md", guide.format(branch))).superseded == superseded
        assert current() == [f"We deploy from the {branch} branch each week."]

    other = store.import_(saved("guide.md", "# Deploy\n\nAsk Ben.\n"))
    assert other.superseded == 0 and "same name" in other.notices[0]
