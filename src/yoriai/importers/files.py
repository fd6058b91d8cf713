"""Reading a file or a folder, with the reader that each file's name calls for."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from yoriai.importers import documents, json_records, json_values, tables
from yoriai.importers.items import Item, Options, Skipped
from yoriai.model.errors import InvalidInput
from yoriai.model.transfer import EXPORT_FORMAT, Problem

READERS: dict[str, Callable[[TextIO, str, Options], Iterator[Item]]] = {
    "json": json_records.read,
    "csv": tables.read,
    "markdown": documents.read_markdown,
    "text": documents.read_text,
}
_FORMATS = {
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), "json"),
    **dict.fromkeys((".csv", ".tsv"), "csv"),
    **dict.fromkeys((".md", ".markdown", ".mdx"), "markdown"),
    **dict.fromkeys((".txt", ".text", ".rst"), "text"),
}
_HEADER_CHARS = 200
_PROSE = ("markdown", "text")


def read(path: Path, options: Options) -> Iterator[Item]:
    if not path.is_dir():
        format = options.format or _FORMATS.get(path.suffix.lower())
        if format is None:
            raise InvalidInput(
                f"The name {path.name} does not say what the file holds. Give --format {', '.join(READERS)}. "
                "Unpack an archive first, and save a spreadsheet as CSV."
            )
        if not path.stat().st_size:
            raise InvalidInput(f"{path.name} is empty. Check what was meant to write it.")
        yield from _read_file(path, path.name, format, options)
        return
    for file in _files_in(path):
        name, format = file.relative_to(path).as_posix(), _FORMATS.get(file.suffix.lower())
        if format not in ([options.format] if options.format else _PROSE):
            yield Skipped(f"{file.suffix.lower() or 'other'} files")
            continue
        try:
            yield from _read_file(file, name, str(format), options)
        except InvalidInput as error:
            yield Problem(name, str(error))


def read_export(path: Path, options: Options) -> Iterator[dict[str, Any]] | None:
    """The lines of one of yoriai's own exports, or None if the file is something else."""
    if not path.is_file():
        return None
    with _opened(path, path.name, options) as file:
        if not re.match(rf'\s*\{{[^\n]*"format": ?"{EXPORT_FORMAT}"', file.read(_HEADER_CHARS)):
            return None

    def lines() -> Iterator[dict[str, Any]]:
        with _opened(path, path.name, options) as file:
            for number, _, value in json_values.read(file):
                if isinstance(value, InvalidInput):
                    raise InvalidInput(f"{path.name}, line {number}: {value} Nothing was imported.")
                yield value

    return lines()


def _files_in(folder: Path) -> Iterator[Path]:
    """Hidden files are a tool's own, and a linked folder may lead anywhere."""
    for path in sorted(folder.iterdir()):
        if not path.name.startswith("."):
            if path.is_file():
                yield path
            elif path.is_dir() and not path.is_symlink():
                yield from _files_in(path)


def _read_file(path: Path, name: str, format: str, options: Options) -> Iterator[Item]:
    with _opened(path, name, options) as file:
        yield from READERS[format](file, name, options)


@contextmanager
def _opened(path: Path, name: str, options: Options) -> Iterator[TextIO]:
    try:
        with path.open(encoding=options.encoding) as file:
            yield file
    except UnicodeError:
        raise InvalidInput(
            f"{name} is not in {options.encoding.removesuffix('-sig')}. "
            "Give its encoding, such as --encoding cp1252, cp932 or utf-16."
        ) from None
    except OSError as error:
        raise InvalidInput(f"Cannot read {path}: {error.strerror}.") from None
