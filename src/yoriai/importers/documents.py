"""Prose. Markdown gives a memory for each section, and plain text one for each paragraph."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import PurePosixPath
from typing import TextIO

from yoriai.importers import fields
from yoriai.importers.items import Item, Options, Row
from yoriai.model import limits
from yoriai.model.errors import InvalidInput
from yoriai.model.transfer import Problem


def read_text(file: TextIO, name: str, options: Options) -> Iterator[Item]:
    for is_blank, numbered in groupby(enumerate(file, 1), key=lambda pair: pair[1].isspace()):
        if not is_blank:
            numbers, lines = zip(*numbered, strict=True)
            content = "\n".join(line.rstrip() for line in lines).strip()
            entry = {"content": content, "title": PurePosixPath(name).stem, "source": name}
            yield Row(f"{name}, line {numbers[0]}", entry)


def read_markdown(file: TextIO, name: str, options: Options) -> Iterator[Item]:
    from yoriai.importers import front_matter

    try:
        front, text = front_matter.split(file.read())
        # What describes the whole file is shared by its sections, which cannot share an id.
        whole = Options(date_order=options.date_order, columns={**options.columns, "id": "metadata"})
        shared = fields.to_row(name, {"source": name, **front, "content": ""}, whole)
    except InvalidInput as error:
        yield Problem(f"{name}, line 1", str(error))
        return
    title = shared.entry.get("title")
    for line, headings, body in _sections(text):
        path = headings if title in (None, *headings[:1]) else [str(title), *headings]
        entry = {"content": body, "title": " > ".join(path)[-limits.TITLE_CHARS :] or PurePosixPath(name).stem}
        yield Row(f"{name}, line {line}", shared.entry | entry, shared.user)


def _sections(text: str) -> Iterator[tuple[int, list[str], str]]:
    """Each section's first line, the headings above it, and its text."""
    from markdown_it import MarkdownIt

    lines = text.split("\n")
    tokens = MarkdownIt().disable("inline").parse(text)
    headings = [
        (token.map[0], token.map[1], int(token.tag[1]), tokens[position + 1].content)
        for position, token in enumerate(tokens)
        if token.type == "heading_open" and token.level == 0 and token.map
    ]
    above: dict[int, str] = {}
    for (start, below, level, heading), (end, _, next_level, _) in zip(
        [(0, 0, 0, ""), *headings], [*headings, (len(lines), 0, 0, "")], strict=True
    ):
        above = {depth: words for depth, words in above.items() if depth < level} | {level: heading}
        path = [words for words in above.values() if words]
        if body := "\n".join(line.rstrip() for line in lines[below:end]).strip("\n"):
            yield start + 1, path, body
        elif heading and next_level <= level:  # no section below it carries its words
            yield start + 1, path[:-1], heading
