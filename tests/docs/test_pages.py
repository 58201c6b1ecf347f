import re
import subprocess

import pytest
import yaml

from decide.cli.main import SECTIONS
from support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)


def test_every_command_and_alert_is_documented():
    listed = set(re.findall(r"`([\w-]+)", (ROOT / "docs/commands.md").read_text()))
    commands = {name for part in SECTIONS.values() for names in part.values() for name in names}
    [group] = yaml.safe_load((ROOT / "deploy/alerts.yml").read_text())["groups"]

    assert commands - listed == {"completion"}
    assert {rule["alert"].lower() for rule in group["rules"]} <= anchors(ROOT / "docs/runbook.md")


def test_the_readmes_first_screen_works_as_written(stack):
    script = re.findall(r"```sh\n(.*?)```", PAGES[0].read_text(), re.DOTALL)[1].partition("\n")[2]
    script = script.replace("resolve ID", "resolve $(decide list | grep -o 'hq-dec-[a-z0-9]*')")

    said = subprocess.check_output(["sh", "-ec", script], env=stack.up().env, text=True)

    assert "○ shop-42" in said.partition("Ready Work")[2]
