import re

import pytest
import yaml

from decide.cli.main import SECTIONS
from support import ROOT

DOCS = ROOT / "docs"
MANUAL = sorted(DOCS.rglob("*.md"))
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *MANUAL]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings}


def links(page):
    """The file and the anchor of each link that stays inside the repository."""
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        yield target.resolve(), anchor


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_link_leads_somewhere(page):
    broken = [
        f"{target}#{anchor}"
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]

    assert broken == []


def test_the_table_of_contents_lists_every_page():
    contents = DOCS / "README.md"

    listed = {target for target, _ in links(contents)}

    assert {page.resolve() for page in MANUAL if page != contents} == listed


def test_every_command_and_alert_is_documented():
    listed = set(re.findall(r"`([\w-]+)", (DOCS / "reference/commands.md").read_text()))
    commands = {name for part in SECTIONS.values() for names in part.values() for name in names}
    [group] = yaml.safe_load((ROOT / "deploy/alerts.yml").read_text())["groups"]

    assert commands - listed == {"completion"}
    assert {rule["alert"].lower() for rule in group["rules"]} <= anchors(DOCS / "guides/runbook.md")


def test_every_route_and_every_field_of_a_body_is_documented(service):
    page = (DOCS / "reference/api.md").read_text()
    described = service.http().get("/openapi.json").json()
    schemas = described["components"]["schemas"]

    missing = []
    for path, methods in described["paths"].items():
        for method, route in methods.items():
            name = f"`{method.upper()} {re.sub(r'{[a-z]+_id}', '{id}', path)}`"
            bodies = re.findall(r"schemas/(\w+)", str(route.get("requestBody")))
            fields = [f"`{field}`" for body in bodies for field in schemas[body]["properties"]]
            missing += [each for each in (name, *fields) if each not in page]

    assert missing == []


def test_every_file_that_the_developers_page_names_exists():
    named = re.findall(
        r"`([\w/]+(?:\.py|\.lua|/))`", (DOCS / "internals/developing.md").read_text()
    )
    folders = ("shared", "services", "workers", "tests", "bench")
    there = [f"{path}/" for each in folders for path in (ROOT / each).rglob("*")]

    missing = {e for e in named if not any(f"/{e.rstrip('/')}/" in path for path in there)}

    assert missing == {"decide/__init__.py"}
