"""The manual's examples run, and its links lead somewhere."""

import ast
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
RUNNER = """
import ast, asyncio, sys
code = compile(sys.stdin.read(), sys.argv[1], "exec", flags=ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
if pending := eval(code, {"__name__": "__main__"}):
    asyncio.run(pending)
"""


def blocks(page, language):
    """The page with all but these blocks blanked, so that a traceback gives the page's own line."""
    kept, inside = [], False
    for line in page.read_text(encoding="utf-8").splitlines():
        fence = line.startswith("```")
        kept.append(line if inside and not fence else "")
        inside = line == f"```{language}" if fence else inside
    return "\n".join(kept)


def pages_with(language):
    return [pytest.param(page, id=page.name) for page in PAGES if blocks(page, language).strip()]


@pytest.mark.parametrize("page", pages_with("python"))
def test_python_examples_run(page, tmp_path):
    command = [sys.executable, "-X", "utf8", "-c", RUNNER, str(page)]
    result = subprocess.run(command, input=blocks(page, "python"), cwd=tmp_path, capture_output=True, encoding="utf-8")
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("page", pages_with("py"))
def test_examples_that_need_a_service_compile(page):
    assert compile(blocks(page, "py"), str(page), "exec", flags=ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)


@pytest.mark.parametrize("page", pages_with("sh"))
def test_shell_examples_name_real_commands_and_options(page):
    for line in blocks(page, "sh").replace("\\\n", " ").splitlines():
        if line.startswith("yoriai "):
            command = re.split(r" [#|>]", line)[0].replace("yoriai", f"{sys.executable} -m yoriai", 1)
            result = subprocess.run(f"{command} --help", shell=True, capture_output=True, text=True)
            assert result.returncode == 0, (line, result.stderr)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), flags=re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []
