"""Every relative link in the Markdown files leads to a file of the repository, and to a heading that it has."""

import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote, urlsplit

FENCED = re.compile(r"^```.*?^```", re.MULTILINE | re.DOTALL)
CODE = re.compile(r"`[^`\n]*`")
LINK = re.compile(r"\]\(([^)\s]+)\)")
HEADING = re.compile(r"^#+ (.+)", re.MULTILINE)


def prose(page: Path) -> str:
    return FENCED.sub("", page.read_text(encoding="utf-8"))


def anchors(page: Path) -> set[str]:
    """GitHub's names for a page's headings: lower case, without punctuation, and with hyphens for spaces."""
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in HEADING.findall(prose(page))}


def broken_links(page: Path) -> Iterator[str]:
    for link in LINK.findall(CODE.sub("", prose(page))):
        address = urlsplit(link)
        if address.scheme:
            continue
        target = page.parent / unquote(address.path) if address.path else page
        if not target.exists():
            yield f"{page}: {link} leads to no file"
        elif address.fragment and unquote(address.fragment) not in anchors(target):
            yield f"{page}: {link} leads to no heading"


def main() -> None:
    pages = subprocess.check_output(["git", "ls-files", "-z", "*.md"], encoding="utf-8").split("\0")[:-1]
    if faults := [fault for page in pages for fault in broken_links(Path(page))]:
        sys.exit("\n".join(faults))
    print(f"The links of {len(pages)} pages resolve.")


if __name__ == "__main__":
    main()
