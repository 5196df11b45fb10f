"""The README and docs/: their commands and samples run, and their links lead somewhere.

A page's blocks run in order, in a new copy of an example project, with a scripted model.

- `sh`: each line is a command. It must exit with 0, or with N if its comment says `exit N`.
- `console`: the same after `$ `, and it must print the lines below it, in order. `…` is any text.
- `python`: it is executed, and its `test_` functions are called.
- Any block with `title="PATH"` is first written to that file.
"""

import json
import os
import re
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from markdown_it import MarkdownIt
from ruamel.yaml import YAML

from edgewise_editor.examples import copy_example, find_example
from tests.model_server import model

__all__ = ["model"]

ROOT = Path(__file__).parents[2]
PAGES = {path.name: path for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
PROJECTS = {"README.md": None, "tutorial.md": None, "prompt-nodes.md": "extraction"}
"""The example that a page is tried in, if not triage. None is an empty folder."""

NOT_RUN = {
    "installs packages": r"^(pip install|make) ",
    "needs a Temporal server": r"--temporal ",
    "needs an OpenTelemetry collector": r"OTEL_EXPORTER_OTLP_ENDPOINT=",
}
"""A block of commands that matches one of these is the only kind that is skipped."""

OWN_SUITE = re.compile(r"tests[/.](runtime|codegen|editor|services|benchmarks)\b[\w/.]*")
"""A long run of our own tests is checked for its paths and variables, since they run anyway."""

PROGRAMS = {"edgewise": ["-m", "edgewise_editor"], "pytest": ["-m", "pytest"], "python": []}
PARSERS = {"toml": tomllib.loads, "yaml": YAML(typ="safe").load, "json": json.loads}
RUN_ID = re.compile(r"\b[0-9a-f]{16}\b")


def tokens(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text(encoding="utf-8"))


def blocks(page):
    return [token for token in tokens(page) if token.type == "fence" and token.info]


def anchors(page):
    found = tokens(page)
    titles = [found[at + 1].content for at, each in enumerate(found) if each.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def links(page):
    inline = [child for token in tokens(page) for child in token.children or ()]
    targets = [child.attrs.get("href") or child.attrs.get("src") for child in inline]
    return [url for url in map(urlsplit, filter(None, targets)) if not url.scheme]


def run_command(line, shown=""):
    if own := OWN_SUITE.search(line):
        path = ROOT / (own[0] if "/" in own[0] else own[0].replace(".", "/") + ".py")
        source = "".join(file.read_text("utf-8") for file in [*path.glob("**/*.py")] or [path])
        assert all(name in source for name in re.findall(r"\b([A-Z_]+)=", line)), line
        return
    program, *arguments = shlex.split(line, comments=True)
    if program == "cd":
        os.chdir(*arguments)
        return
    result = subprocess.run(
        [sys.executable, *PROGRAMS[program], *arguments],
        env=os.environ | {"PYTHONUNBUFFERED": "1", "PYTHONUTF8": "1"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    )
    code = re.search(r"#.*exit (\d)", line)
    assert result.returncode == (int(code[1]) if code else 0), f"{line}\n{result.stdout}"
    printed = iter(result.stdout.splitlines())
    for wanted in shown.splitlines():
        pattern = ".*".join(map(re.escape, RUN_ID.sub("…", wanted.strip()).split("…")))
        found = any(re.fullmatch(pattern, each.strip()) for each in printed)
        assert found, f"{line}\ndid not print\n{wanted}\nin\n{result.stdout}"


def run_sample(source, path, names):
    names["__file__"] = str(path.resolve())
    exec(compile(source, path, "exec"), names)
    for name in [name for name in names if name.startswith("test_")]:
        names.pop(name)()


@pytest.mark.parametrize("name", [name for name, page in PAGES.items() if blocks(page)])
def test_a_pages_commands_and_samples_work(name, tmp_path, monkeypatch, model):
    if example := PROJECTS.get(name, "triage"):
        copy_example(find_example(example), tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path[:])
    # Other plugins, such as Qt's, would only slow the pytest that a page starts.
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.setenv("PYTEST_PLUGINS", "edgewise.testing.plugin")
    model.respond = lambda request: "It has shipped."
    names = {"__name__": "__main__"}
    for block in blocks(PAGES[name]):
        language, text = block.info.split()[0], block.content
        title = re.search(r'title="(.+)"', block.info)
        path = Path(title[1] if title else "sample.py")
        if title:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
        if language == "python":
            run_sample(text, path, names)
        elif language in PARSERS:
            assert PARSERS[language](text)
        elif language not in ("sh", "console"):
            assert language in ("jsonl", "text"), f"Nothing checks a block of {language}."
        elif not any(re.search(rule, text, re.MULTILINE) for rule in NOT_RUN.values()):
            start = r"^\$ " if language == "console" else r"^(?=\w)"
            for command in re.split(start, text, flags=re.MULTILINE)[1:]:
                run_command(*command.split("\n", 1))


@pytest.mark.parametrize("name", PAGES)
def test_a_pages_links_and_images_resolve(name):
    page = PAGES[name]
    for url in links(page):
        target = page.parent / url.path if url.path else page
        assert target.is_file(), url.geturl()
        assert not url.fragment or url.fragment in anchors(target), url.geturl()


def test_the_readme_lists_every_page_and_every_image_is_shown():
    listed = {Path(url.path).name for url in links(PAGES["README.md"])}
    shown = {Path(url.path).name for page in PAGES.values() for url in links(page)}
    assert set(PAGES) - listed == {"README.md"}
    assert {image.name for image in ROOT.glob("docs/images/*")} <= shown
