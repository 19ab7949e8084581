"""The manual's links lead to real pages and headings, and the paths that it names are in the tree."""
import os
import re
from pathlib import Path

import pytest

from harness import ROOT

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("tests/*/README.md")])
TOP_FOLDERS = "src", "tests", "scripts", "bench", "docs", "examples", "packaging", ".ci"
# These pages are about the source, so they may shorten a path to its last parts, as in `loop/commits.c`.
SOURCE_PAGES = "architecture.md", "CONTRIBUTING.md"

for_each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def prose(page):
    return re.sub(r"^```.*?^```$", "", page.read_text(encoding="utf-8"), flags=re.M | re.S)


def anchors(page):
    """Returns the names that GitHub gives to the page's headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), flags=re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def links(page):
    """Returns the file and the anchor of each link into the tree."""
    found = re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", prose(page))
    return [(Path(os.path.normpath(page.parent / path)) if path else page, anchor) for path, anchor in found]


def code_spans(page):
    return re.findall(r"`([^`]+)`", prose(page))


def tree():
    """Returns every path under the top folders, with a slash in front, and a slash after each folder."""
    return [f"/{path.relative_to(ROOT)}{'/' if path.is_dir() else ''}"
            for top in TOP_FOLDERS for path in [ROOT / top, *(ROOT / top).rglob("*")]]


@for_each_page
def test_links_lead_to_files_and_headings(page):
    assert [f"{file}#{anchor}" for file, anchor in links(page)
            if not file.exists() or anchor and anchor not in anchors(file)] == []


@for_each_page
def test_paths_are_in_the_tree(page):
    # A path with a word in capitals, such as tests/formats/N/, is a pattern.
    paths = [span for span in code_spans(page) if re.fullmatch(r"[a-z0-9_./-]+", span)]
    missing = [path for path in paths
               if "/" in path and path.split("/")[0] in TOP_FOLDERS and not (ROOT / path).exists()]
    if page.name in SOURCE_PAGES:
        known = tree()
        missing += [path for path in paths
                    if re.fullmatch(r"(?!build)\w.*(\.(c|h|def|proto|py)|/)", path)
                    and not any(file.endswith("/" + path) for file in known)]
    assert missing == []


def test_the_readme_links_to_every_page():
    assert set(ROOT.glob("docs/*.md")) - {file for file, _ in links(ROOT / "README.md")} == set()


def test_the_source_names_only_pages_that_exist():
    named = {page.decode() for file in ROOT.glob("src/**/*") if file.is_file()
             for page in re.findall(rb"docs/[\w-]+\.md", file.read_bytes())}
    assert named
    assert {page for page in named if not (ROOT / page).exists()} == set()


def test_the_architecture_page_names_every_source_folder():
    folders = {f"{path.parent.relative_to(ROOT / 'src')}/" for path in ROOT.glob("src/*/**/*.*")}
    assert folders - set(code_spans(ROOT / "docs/architecture.md")) == set()
