"""The console, in a real browser, on a real server."""

import json
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

import yoriai

MARKUP = '<img src=x onerror="alert(1)" data-planted><script data-planted>alert(2)</script>'
SECTIONS = ("search", "entities", "graph", "queries", "trends", "review", "erase")


@pytest.fixture
def mem(server):
    with yoriai.open(server.storage, agent="planner") as handle:
        yield handle


def test_every_page_of_an_empty_store_says_what_would_appear(visit):
    for route in SECTIONS:
        main = visit(route)
        expect(main.locator(".empty").first).to_be_visible()
        expect(main.get_by_role("alert")).to_have_count(0)


def test_markup_in_every_stored_field_is_shown_as_text_on_every_page(visit, page, server):
    with yoriai.open(server.storage, agent=MARKUP) as mem:
        id = f"a/b#%2F&{MARKUP}"
        mem.add("Old kettle", {MARKUP: MARKUP}, id=id, title=MARKUP, speaker=MARKUP, session=MARKUP, source=MARKUP)
        mem.revise(id, f"{MARKUP} kettle (C++ [")
        for port in (8080, 8081):
            mem.add(f"{MARKUP} listens on port {port}.")
        derived = mem.add("A note on the kettle.", sources=[id])
        mem.entities.remember(id, {MARKUP: MARKUP}, name=MARKUP, type=MARKUP, aliases=[f"{MARKUP} Ltd"])
        mem.facts.set(id, MARKUP, f"{MARKUP} town", sources=[id], context=MARKUP)
        query = mem.queries.save(MARKUP, response=MARKUP, metadata={MARKUP: MARKUP}, edges=[{"memory_id": id}])
        mem.queries.save(f"{MARKUP} warranty", is_miss=True)
        with yoriai.open(server.storage) as admin:
            admin.admission.set(verify=True)
        mem.add(f"Pending {MARKUP}")

    routes = ["search", f"search?q={quote('kettle (C++ [')}", f"memory?id={quote(id)}", f"memory?id={derived.id}"]
    routes += ["entities", f"entity?id={quote(id)}", f"graph?entity={quote(id)}", "queries", f"query?id={query}"]
    for route in [*routes, "trends", "review", f"erase?target={quote(id)}"]:
        main = visit(route)
        if route.startswith("erase"):
            main.get_by_role("button", name="Preview").click()
        expect(main).to_contain_text("<img src=x onerror=")
        expect(main.get_by_role("alert")).to_have_count(0)
        expect(page.locator("[data-planted]")).to_have_count(0)
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), route


def test_a_link_signs_in_and_a_revoked_token_signs_out(page, server, mem):
    writer = server.token("write")
    token = mem.tokens.create("read")
    page.goto(f"{server.url}/console/#token={token.secret}")
    expect(page.get_by_text("planner · read access")).to_be_visible()
    assert token.secret not in page.url

    mem.tokens.revoke(token.id)
    page.get_by_role("link", name="Queries").click()
    expect(page.get_by_role("alert")).to_be_visible()
    page.get_by_label("Token").fill(writer)
    page.keyboard.press("Enter")
    expect(page.get_by_text("write access")).to_be_visible()


def test_the_keyboard_alone_leads_from_a_question_to_a_memorys_versions(visit, page, mem):
    note = mem.add("We ship on Friday.", time="2024-03-01T00:30+09:00")
    mem.revise(note.id, "We ship on Monday.")
    mem.add("Lunch is at noon.")
    main = visit("trends")
    page.keyboard.press("/")
    expect(page.get_by_label("Question")).to_be_focused()
    page.keyboard.type("when are we shipping? ship")
    page.keyboard.press("Enter")
    hit = main.locator(".ranked > li").first
    expect(hit.locator("mark")).to_have_text("ship")
    expect(hit.get_by_label("Reasons")).to_contain_text("keywords")
    expect(hit).to_contain_text("1 Mar 2024")

    for key in ("Escape", "j", "Enter"):
        page.keyboard.press(key)
    expect(main.locator("ins")).to_have_text("Monday")
    expect(main.locator("del")).to_have_text("Friday")

    page.go_back()
    expect(hit).to_be_visible()
    page.keyboard.press("4")
    expect(main.locator("tbody tr")).to_have_count(1)


def test_a_bad_filter_and_a_missing_memory_name_their_cause(visit):
    expect(visit("search?q=x&filters={oops").get_by_role("alert")).to_contain_text("A filter is JSON")
    expect(visit("memory?id=gone").get_by_role("alert")).to_contain_text("no memory 'gone'")


def test_a_revision_does_not_overwrite_one_made_meanwhile(visit, mem):
    note = mem.add("We ship on Friday.")
    main = visit(f"memory?id={note.id}")
    main.get_by_role("button", name="Revise").click()
    main.get_by_label("New text").fill("We ship on Monday.")
    main.get_by_role("button", name="Save as version 2").click()
    expect(main.locator("ins")).to_have_text("Monday")

    main.get_by_role("button", name="Revise").click()
    mem.revise(note.id, "We ship in May.")
    main.get_by_label("New text").fill("We ship on Sunday.")
    main.get_by_role("button", name="Save as version 3").click()
    expect(main.get_by_role("alert")).to_contain_text("version 3")
    assert mem.get(note.id).content == "We ship in May."


def test_the_timeline_and_the_graph_show_what_held_when(visit, page, mem):
    aiko = mem.facts.set("Aiko", "lives_in", "Sendai", valid_from="2020").subject_id
    mem.facts.set("Aiko", "lives_in", "Osaka", valid_from="2024-03-01")
    main = visit(f"entity?id={aiko}")
    expect(main.locator(".timeline [data-item]")).to_contain_text(["2020 to 2024-03-01", "since 2024-03-01"])
    past, current = (bar.bounding_box() for bar in main.locator(".bar").all())
    assert past["x"] + past["width"] == pytest.approx(current["x"], abs=1)
    main.get_by_label("As believed on").fill("2024-06-01")
    expect(main).to_contain_text("Nothing had been recorded by then.")

    main.get_by_role("link", name="Graph").click()
    faded = main.locator(".node.absent text")
    expect(faded).to_have_text("Sendai")
    main.get_by_label("As of").fill("2024-03-01")
    main.get_by_role("slider").press("ArrowLeft")
    expect(main.get_by_label("As of")).to_have_value("2024-02-29")
    expect(faded).to_have_text("Osaka")
    expect(main.locator(".fact")).to_contain_text(["Sendai"])


def test_a_logged_query_shows_its_memories_and_takes_feedback(visit, mem):
    mem.add("We ship on Friday.")
    found = mem.search("When do we ship?")
    for _ in range(2):
        mem.search("warranty period")
    main = visit("queries?only=misses")
    expect(main.locator("tbody tr")).to_have_count(2)

    visit("queries").get_by_role("link", name="When do we ship?").click()
    expect(main.locator(".memory")).to_contain_text("We ship on Friday.")
    main.get_by_role("button", name="Not useful").click()
    expect(main.locator(".memory .tag")).to_have_text("not useful")
    assert mem.queries.edges(found.query_id)[0].useful is False

    visit("trends")
    expect(main.locator(".figures")).to_contain_text("Hit rate33%")
    expect(main.locator(".chart:has(canvas) h3")).to_have_text(["Hit rate", "Spike rate", "Latency", "Growth"])
    expect(main.locator("tbody tr")).to_contain_text(["warranty"])


def test_the_review_queue_empties_as_each_case_is_decided(visit, server, mem):
    for text in ("The API listens on port 8080.", "The API listens on port 8081."):
        mem.add(text)
    for text in ("Backups are encrypted at rest.", "Backups are not encrypted at rest."):
        mem.add(text)
    for id in ("crm:1", "crm:2"):
        mem.entities.remember(id, {"email": "john@example.com"}, name="John Doe")
    with yoriai.open(server.storage) as admin:
        admin.admission.set(verify=True)
    claim = mem.add("The launch slipped.")
    mem.add("The moon is cheese.")

    main = visit("review")
    main.locator(".pair > div", has_text="8081").get_by_role("button").click()
    expect(main.get_by_text("8080")).to_have_count(0)
    main.get_by_role("button", name="Both are right").click()
    for box, context in zip(main.get_by_label("Holds for").all(), ("production", "staging"), strict=True):
        box.fill(context)
    main.get_by_role("button", name="Keep both").click()
    main.get_by_role("button", name="Merge").click()
    main.locator(".memory", has_text="slipped").get_by_role("button", name="Verify").click()
    main.locator(".memory", has_text="cheese").get_by_role("button", name="Reject").click()
    expect(main.get_by_text("Nothing waiting")).to_have_count(3)

    assert "8081" in mem.search("API port")[0].content
    assert mem.entities.get("crm:1").id == mem.entities.get("crm:2").id
    assert mem.get(claim.id).status == "active"


def test_erasure_waits_for_confirmation_and_gives_a_receipt(visit, page, mem):
    secret = mem.add("My PIN is 4821.", speaker="Ren")
    mem.add("We ship on Friday.")
    main = visit("erase?kind=filter")
    main.get_by_role("textbox").fill('{"speaker": "Ren"}')
    main.get_by_role("button", name="Preview").click()
    expect(main.locator(".memory")).to_contain_text("4821")
    assert mem.count() == 2

    main.get_by_role("button", name="Erase for good").click()
    with page.expect_download() as download:
        main.get_by_role("link", name="Download the receipt").click()
    assert json.loads(download.value.path().read_text())["ids"] == [secret.id]
    expect(main).not_to_contain_text("4821")
    assert [entry.content for entry in mem.entries()] == ["We ship on Friday."]

    mem.facts.set("Ren", "lives_in", "Nara")
    visit("erase?kind=entity&target=Ren").get_by_role("button", name="Preview").click()
    main.get_by_role("button", name="Erase for good").click()
    expect(main.get_by_role("heading", name="Erasure receipt")).to_be_visible()
    with pytest.raises(yoriai.NotFound):
        mem.entities.get("Ren")


def test_a_read_token_is_offered_no_way_to_write(visit, mem):
    note = mem.add("We ship on Friday.")
    found = mem.search("ship")
    expect(visit(f"memory?id={note.id}", role="read").get_by_role("button")).to_have_count(0)
    expect(visit(f"query?id={found.query_id}").get_by_role("button", name="Not useful")).to_be_disabled()
    expect(visit("erase")).to_contain_text("This token can only read")


def test_the_theme_follows_the_system_until_one_is_chosen(visit, page):
    def brightness():
        return page.evaluate(r"Number(getComputedStyle(document.body).backgroundColor.match(/\d+/)[0])")

    page.emulate_media(color_scheme="dark")
    visit("search")
    assert brightness() < 50
    page.get_by_role("button", name="Theme").click()
    page.reload()
    expect(page.get_by_role("button", name="Theme: light")).to_be_visible()
    assert brightness() > 200
