"""What must stay true of the files themselves."""

import re
from collections import Counter
from itertools import pairwise
from urllib.parse import unquote, urlsplit

import pytest

from support import generate
from support.manual import PAGES, tokens_of
from support.running import ROOT


def test_generated_files_are_up_to_date():
    stale = [
        str(path) for path, text in generate.generated_files().items() if not path.exists() or path.read_text() != text
    ]
    assert stale == [], "run: make generate"


def test_the_source_folder_does_not_shadow_pythons_operator_module():
    assert not (ROOT / "operator/__init__.py").exists()


def anchors_of(page):
    """As GitHub makes them from the headings."""
    anchors, seen = set(), Counter()
    for opening, title in pairwise(tokens_of(page)):
        if opening.type == "heading_open":
            words = "".join(each.content for each in title.children)
            anchor = re.sub(r"[^\w -]", "", words.lower()).replace(" ", "-")
            anchors.add(f"{anchor}-{seen[anchor]}" if seen[anchor] else anchor)
            seen[anchor] += 1
    return anchors


def links_of(page):
    for block in tokens_of(page):
        for token in (block, *(block.children or ())):
            if token.type in ("link_open", "image"):
                yield token.attrs.get("href") or token.attrs["src"]
            elif token.type in ("html_block", "html_inline"):
                yield from re.findall(r'(?:href|src)="([^"]+)"', token.content)


def broken_links(page):
    broken = []
    for link in links_of(page):
        url = urlsplit(link)
        if url.scheme:
            continue
        target = page.parent / unquote(url.path) if url.path else page
        if not target.exists() or (url.fragment and target.suffix == ".md" and url.fragment not in anchors_of(target)):
            broken.append(link)
    return broken


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_relative_links_and_anchors_resolve(page):
    assert broken_links(page) == []


def test_a_broken_link_is_found(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "# What `Requests` trades, and why\n\n```sh\n# comment\n[code](code.md)\n```\n\n"
        "[good](page.md#what-requests-trades-and-why) [far](https://example.com/x) [bad](#comment)\n\n"
        '| a |\n| --- |\n| [bad](gone.md) ![bad](gone.png) |\n\n<img src="lost.png">\n'
    )
    assert broken_links(page) == ["#comment", "gone.md", "gone.png", "lost.png"]


def test_the_page_on_jobs_links_to_every_example():
    linked = {ROOT / link.removeprefix("../") for link in links_of(ROOT / "docs/jobs.md")}
    assert {each for each in (ROOT / "examples").rglob("*") if each.is_file()} <= linked


def test_the_rules_of_learning_fit_in_400_words():
    rules = (ROOT / "docs/sizing.md").read_text().partition("## The rules")[2].partition("\n### ")[0]
    assert 200 < len(rules.split()) <= 400
