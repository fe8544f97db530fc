"""MkDocs hooks that let the same Markdown be read in the repository and as a site.

A page may link to any file of the repository by its relative path. The site gets a copy of that file under
`repository/`, and the link is pointed at the copy.
"""

import posixpath
import re
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files, InclusionLevel
from mkdocs.structure.pages import Page

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
SECTIONS = ("tutorials", "guides", "reference", "internals")
COPIED_AS_THEY_ARE = (".md", ".ipynb", ".png")  # any other file is shown as a page of source code
LINK_PATH = re.compile(r"(?<=\]\()[\w./-]+(?=[#)])")
TABLE_ROW = re.compile(r"^\|.*", re.MULTILINE)


def site_path(path: str) -> str:
    """The place among the site's sources of the repository's file `path`."""
    if path.startswith("docs/"):
        return path.removeprefix("docs/")
    return f"repository/{path}" if path.endswith(COPIED_AS_THEY_ARE) else f"repository/{path}.md"


def link_target(page: str, link: str) -> str:
    """The repository's path of the file that `link` names on `page`."""
    return posixpath.normpath(posixpath.join(posixpath.dirname(page), link))


def is_in_repository(path: str) -> bool:
    return not path.startswith(("/", "../")) and (ROOT / path).is_file()


def linked_files(page: str) -> list[str]:
    targets = (link_target(page, link) for link in LINK_PATH.findall((ROOT / page).read_text()))
    return [target for target in targets if is_in_repository(target)]


def source_page(path: str) -> str:
    language = Path(path).suffix.removeprefix(".") or "text"
    return f"# `{path}`\n\n``````{language}\n{(ROOT / path).read_text()}``````\n"


def on_config(config: MkDocsConfig) -> None:
    """Lists each section's pages in the order of the front page. Pages that it does not name come last."""
    listed = [site_path(path) for path in linked_files("docs/index.md")]
    position = {page: number for number, page in enumerate(listed)}  # a page's last mention is in its section
    config.nav = [{"Home": "index.md"}]
    for section in SECTIONS:
        pages = sorted(str(path.relative_to(DOCS)) for path in (DOCS / section).rglob("*.md"))
        config.nav.append({section.title(): sorted(pages, key=lambda page: position.get(page, len(listed)))})


def on_files(files: Files, config: MkDocsConfig) -> None:
    """Adds the files outside docs/ that the pages link to."""
    pages = [f"docs/{file.src_uri}" for file in files.documentation_pages()]
    while pages:
        for path in linked_files(pages.pop()):
            if files.get_file_from_path(site_path(path)):
                continue
            content = (ROOT / path).read_bytes() if path.endswith(COPIED_AS_THEY_ARE) else source_page(path)
            files.append(File.generated(config, site_path(path), content=content, inclusion=InclusionLevel.NOT_IN_NAV))
            if path.endswith(".md"):
                pages.append(path)


def on_page_markdown(markdown: str, page: Page, config: MkDocsConfig, files: Files) -> str:
    """Points each link at the site's copy of its file. A link to no file is left for MkDocs to report."""
    here = page.file.src_uri
    origin = here.removeprefix("repository/") if here.startswith("repository/") else f"docs/{here}"
    if not is_in_repository(origin):  # a page of source code
        return markdown

    def on_site(link: re.Match[str]) -> str:
        target = link_target(origin, link[0])
        return posixpath.relpath(site_path(target), posixpath.dirname(here)) if is_in_repository(target) else link[0]

    # GitHub needs `\|` for a bar within code in a table, but Python-Markdown would show the backslash.
    def with_plain_bars(row: re.Match[str]) -> str:
        return re.sub(r"`[^`]*`", lambda code: code[0].replace(r"\|", "|"), row[0])

    return TABLE_ROW.sub(with_plain_bars, LINK_PATH.sub(on_site, markdown))
