"""The pages of the manual, taken apart: their examples, links, anchors and pieces of code in the text."""

import functools
import itertools
import re
import shlex
from dataclasses import dataclass

from markdown_it import MarkdownIt

from harness import ROOT

PAGES = ["README.md", *sorted(str(path.relative_to(ROOT)) for path in ROOT.glob("docs/**/*.md"))]


@dataclass
class Example:
    """A fenced block, or one command of a block for the shell."""

    page: str
    line: int
    language: str
    text: str

    def __str__(self):
        return f"{self.page}, line {self.line}:\n{self.text}"


@functools.cache
def tokens(page):
    return MarkdownIt().enable("table").parse((ROOT / page).read_text())


def inline(page, kind):
    return [child for token in tokens(page) for child in token.children or [] if child.type == kind]


def commands(page, first_line, lines):
    """A command goes on after a backslash, and inside quotes."""
    text = ""
    for number, line in enumerate(lines, first_line):
        text += line
        try:
            words = shlex.split(text.rstrip("\n"), comments=True)
        except ValueError:
            continue
        if words:
            yield Example(page, number, "sh", text.strip())
        text = ""
    assert not text, f"{page}: this command does not end: {text}"


def examples(page):
    for block in (token for token in tokens(page) if token.type == "fence"):
        line, lines = block.map[0] + 2, block.content.splitlines(keepends=True)
        if block.info == "sh":
            yield from commands(page, line, lines)
        elif block.info == "console":
            yield from commands(page, line, [text[2:] if text.startswith("$ ") else "\n" for text in lines])
        else:
            yield Example(page, line, block.info, block.content)


def links(page):
    return [link.attrs["href"] for link in inline(page, "link_open")] + [
        image.attrs["src"] for image in inline(page, "image")
    ]


def anchors(page):
    """As GitHub makes them."""
    titles = [title.content for before, title in itertools.pairwise(tokens(page)) if before.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def code_in_text(page):
    return [code.content for code in inline(page, "code_inline")]
