import json
import tomllib

import click
import pytest

from decide.cli.commands.request import request
from support.processes import eventually
from support.stack import DECIDE


def hooks_in(path):
    events = json.loads(path.read_text())["hooks"]
    return {event: groups[-1]["hooks"][0] for event, groups in events.items()}


def test_it_keeps_what_is_there_is_repeatable_and_can_be_undone(stack):
    theirs = {"matcher": "Bash", "hooks": [{"type": "command", "command": "lint"}]}
    before = {"model": "é", "hooks": {"PreToolUse": [theirs]}, "permissions": {"allow": ["Read"]}}
    settings, servers = stack.folder / ".claude/settings.json", stack.folder / ".mcp.json"
    settings.parent.mkdir()
    settings.write_text(json.dumps(before, indent=4), encoding="utf-8-sig")

    stack.run("setup", "claude-code", "--permissions", "--next")
    again = stack.json("setup", "claude-code")

    assert [each["result"] for each in again] == ["unchanged"] * 2
    assert json.loads(settings.read_text())["hooks"]["PreToolUse"][0] == theirs
    assert json.loads(servers.read_text())["mcpServers"]["decide"]["args"] == ["mcp"]
    stack.run("setup", "claude-code", "--undo")
    assert (json.loads(settings.read_text()), servers.exists()) == (before, False)

    servers.write_text("{broken")
    assert ".mcp.json" in stack.run("setup", "claude-code", code=2).stderr
    assert json.loads(settings.read_text()) == before


@pytest.mark.parametrize("old", ["/gone/bin/decide", "'/gone away/decide'"])
def test_running_it_again_mends_the_path_and_keeps_edits_and_choices(stack, old):
    settings, servers = stack.folder / ".claude/settings.json", stack.folder / ".mcp.json"
    stack.run("setup", "claude-code", "--permissions", "--track")
    edited = settings.read_text().replace(
        f"{DECIDE} hook claude-code", f"X=1 {old} hook claude-code --timeout 55m"
    )
    settings.write_text(edited.replace('"timeout": 600', '"timeout": 3600'))
    servers.write_text(servers.read_text().replace(DECIDE, old.strip("'")).replace('"1"', '"2"'))

    stack.run("setup", "claude-code", "--no-track")

    hooks = hooks_in(settings)
    assert (
        hooks["PermissionRequest"]["command"]
        == f"X=1 {DECIDE} hook claude-code --timeout 55m --permissions"
    )
    assert (hooks["Stop"]["timeout"], "PreCompact" in hooks) == (3600, False)
    assert json.loads(servers.read_text())["mcpServers"]["decide"] == {
        "command": DECIDE,
        "args": ["mcp"],
        "env": {"CLAUDECODE": "2"},
    }


def test_for_all_projects_it_edits_the_users_own_files(stack):
    stack.run("setup", "claude-code", "--user", env={"HOME": str(stack.folder / "me")})

    assert "Stop" in hooks_in(stack.folder / "me/.claude/settings.json")
    assert "decide" in json.loads((stack.folder / "me/.claude.json").read_text())["mcpServers"]


@pytest.mark.parametrize(
    "before",
    [
        '# Mine\nmodel = "x"  # kept\n',
        '[mcp_servers.other]\ncommand = "x"\n\n[tui]\na = 1\n',
        'mcp_servers.other = { command = "x" }\nmodel = "x"\n',
        'mcp_servers = { other = { command = "x" } }\n',
    ],
)
def test_codexs_config_keeps_its_comments_and_other_servers(stack, before):
    (config := stack.folder / ".codex/config.toml").parent.mkdir()
    config.write_text(before)

    stack.run("setup", "codex")
    added = tomllib.loads(config.read_text())
    assert [each["result"] for each in stack.json("setup", "codex")] == ["unchanged"] * 2
    stack.run("setup", "codex", "--undo")

    assert added["mcp_servers"]["decide"]["required"] is True
    assert tomllib.loads(config.read_text()) == tomllib.loads(before)
    assert config.read_text().count("#") == before.count("#")
    assert list(config.parent.iterdir()) == [config]


def test_it_says_whether_away_is_on_and_whether_anyone_can_be_reached(stack, smtp):
    def said():
        return stack.run("setup", "claude-code").stdout

    assert "Nobody can be reached" in said()
    stack.settings(contacts={"ana": {"email": smtp.url()}}).up()
    assert all(
        e in said() for e in ("Away is on for human", "Nobody is notified", ".mcp.json: say yes")
    )

    stack.settings(contacts={"human": {"email": smtp.url()}})
    stack.run("away", "off")

    assert "Away is off" in eventually(said, contains="announced to: email:human")


def test_every_flag_that_reads_a_file_needs_the_agents_own_prompt(stack):
    stack.run("setup", "claude-code")

    asks = json.loads((stack.folder / ".claude/settings.json").read_text())["permissions"]["ask"]

    for flag in request.params:
        if isinstance(flag.type, click.File) or "@" in (flag.metavar or ""):
            assert any(flag.opts[0] in each for each in asks), flag.opts
