"""The manual's tables have whole rows, and its links lead somewhere."""

import re
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

pytestmark = pytest.mark.one_machine

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), ROOT / "studysite/results/codebook.md"]


def tokens_of(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def broken_rows(page):
    """Markdown drops a row's spare cells silently, and sets a table with a wrong head as text."""
    lines = page.read_text(encoding="utf-8").splitlines()
    for token in tokens_of(page):
        if token.type == "table_open":
            rows = lines[slice(*token.map)]
            bars = [len(re.findall(r"(?<!\\)\|", row)) for row in rows]
            yield from (row for row, count in zip(rows, bars, strict=True) if count != bars[0])
        elif token.type == "paragraph_open":
            yield from (line for line in lines[slice(*token.map)] if line.startswith("|"))


def anchors_of(page):
    """The anchors that GitHub gives its headings."""
    tokens = tokens_of(page)
    headings = (
        tokens[n + 1].content for n, each in enumerate(tokens) if each.type == "heading_open"
    )
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(page):
    for token in (child for block in tokens_of(page) for child in block.children or ()):
        address = token.attrGet("href") or token.attrGet("src")
        if address and not (parts := urlsplit(address)).scheme:
            target = page.parent / unquote(parts.path) if parts.path else page
            if not target.exists() or (parts.fragment and parts.fragment not in anchors_of(target)):
                yield address


def test_no_page_has_a_broken_row_or_link():
    faults = {page.name: [*broken_rows(page), *broken_links(page)] for page in PAGES}
    assert "methods.md" in faults
    assert {name: found for name, found in faults.items() if found} == {}


def test_broken_rows_and_links_are_found(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "# The `top`\n\n[a](#the-top) [b](page.md#end) ![c](lost.png) [d](https://example.org)\n\n"
        "| a | b |\n|---|---|\n| 1 \\| 2 | 3 |\n| 1 | 2 | 3 |\n| 1 |\n\n| c | d |\n|---|\n"
    )
    assert list(broken_rows(page)) == ["| 1 | 2 | 3 |", "| 1 |", "| c | d |", "|---|"]
    assert list(broken_links(page)) == ["page.md#end", "lost.png"]
