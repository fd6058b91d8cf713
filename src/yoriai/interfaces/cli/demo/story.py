"""What the demo's agents write and ask. Every result that it prints comes from the store."""

from typing import Any

import click

from yoriai.interfaces.cli import views
from yoriai.interfaces.cli.demo.team import Agent

TODAY = "2025-03-14T09:00"

NOTES = {
    "planner": [
        ("goal", "2025-02-03", "We are making Hinode, a kettle that holds water at the right heat for green tea."),
        ("launch", "2025-02-10", "Hinode launches on 1 April."),
        ("stand-up", "2025-02-11", "The stand-up is every Tuesday at ten."),
        ("budget", "2025-02-17", "広告の予算は三百万円までとする。"),
        ("price", "2025-03-04", "We decided to sell the kettle for 9,800 yen."),
        ("colour", "2025-03-11", "We decided to drop the red model and keep only white."),
        ("lead", "2025-03-12", "Aiko has moved to Osaka to run the launch there."),
    ],
    "researcher": [
        ("team", "2024-06-03", "Aiko joined the design team, and lives in Sendai."),
        ("supplier", "2025-02-12", "The kettle's thermostat is supplied by Takumi Denki."),
        ("survey", "2025-02-20", "調査では、利用者の七割が六十度でお茶を淹れたいと答えた。"),
        ("rival", "2025-02-26", "Rival kettles cost from 7,000 to 15,000 yen, and none goes below 70 degrees."),
        ("flood", "2025-03-06", "A flood has closed Takumi Denki's factory in Niigata until late April."),
        ("tester", "2025-03-07", "Our home tester Ren Sato can be reached on 090-0000-0142."),
        ("safety", "2025-03-10", "安全試験 PSE-2025-0317 に合格した。"),
    ],
    "writer": [
        ("tone", "2025-02-14", "The press release should be plain and warm, with no superlatives."),
        ("slogan", "2025-02-28", "キャッチコピーは「朝の一杯を、ちょうどよく」に決まった。"),
        ("photos", "2025-03-05", "Product photos are due from the studio on 20 March."),
    ],
}


def tell(planner: Agent, researcher: Agent, writer: Agent, *, downloads: bool) -> None:
    team = planner, researcher, writer
    _scene("Three processes write to one file at once")
    if downloads:
        click.secho("The first run downloads a model that reads both English and Japanese.", dim=True)
    writes = [agent.start("add_many", _notes(agent.name)) for agent in team]
    for agent, write in zip(team, writes, strict=True):
        click.echo(f"{agent.name} (process {agent.pid.result()}) stored {write.result().added} memories")

    _scene("Each finds what the others wrote, and says why")
    _search(writer, "How much will the kettle sell for?")
    _search(planner, "お茶は何度で淹れたい人が多い？")

    _scene(f"Dates are understood. Today is Friday, {TODAY[:10]}")
    _search(writer, "What did we decide last Tuesday?")

    _scene("A shared name bridges two memories, with no LLM")
    _search(planner, "What happened to the company that supplies the thermostat?", limit=2)

    _scene("Ask answers with cited passages, or says that it does not know")
    _show(writer, "ask", "What happened to the company that supplies the thermostat?", limit=2)
    _show(writer, "ask", "Who won the chess tournament?", limit=1)

    _scene("An id that is not there is a miss, however like another it looks")
    _search(writer, "PSE-2025-0317")
    _search(writer, "PSE-2025-0318")

    _scene("Facts have a time, and memories have versions")
    researcher("facts.set", "Aiko", "lives_in", "Sendai", sources=["team"])
    planner("facts.set", "Aiko", "lives_in", "Osaka", sources=["lead"])
    planner("facts.add", "Aiko", "works_on", "Hinode", valid_from="2025-02-03", sources=["goal"])
    researcher("facts.add", "Takumi Denki", "supplies", "Hinode", valid_from="2025-02-12", sources=["supplier"])
    _show(writer, "facts.get", "Aiko", "lives_in")
    _show(writer, "facts.get", "Aiko", "lives_in", as_of="2025-01-15")
    planner("revise", "launch", "Hinode launches on 15 May, because of the flood.", time=TODAY)
    _show(writer, "history", "launch")

    _scene("Every question is logged, whoever asked it")
    for agent in team:
        agent("queries.flush")
    _show(researcher, "queries.history")

    _scene("Erasure comes with a receipt")
    _search(writer, "How do I reach Ren Sato?")
    _show(researcher, "erase", "tester")
    _search(writer, "How do I reach Ren Sato?")


def _notes(agent: str) -> list[dict[str, Any]]:
    return [{"id": id, "time": f"{day}T10:00", "content": content} for id, day, content in NOTES[agent]]


def _scene(title: str) -> None:
    click.secho(f"\n== {title}", bold=True)


def _search(agent: Agent, question: str, limit: int = 1) -> None:
    _announce(agent, "search", question)
    views.show(agent("search", question, limit=limit, now=TODAY))


def _show(agent: Agent, operation: str, *arguments: Any, **keywords: Any) -> None:
    _announce(agent, operation, *arguments, **keywords)
    views.show(agent(operation, *arguments, **keywords))


def _announce(agent: Agent, operation: str, *arguments: Any, **keywords: Any) -> None:
    given = [*map(repr, arguments), *(f"{name}={value!r}" for name, value in keywords.items())]
    click.echo(f"\n{click.style(f'{agent.name}>', fg='cyan')} mem.{operation}({', '.join(given)})")
