"""`decide setup --undo`. No service runs."""

import json
import shutil
import subprocess

import pytest

OWN = {"permissions": {"allow": ["Bash(decide list:*)"]}}
both_agents = pytest.mark.parametrize("agent", ["claude-code", "codex"])


@pytest.fixture
def root(stack):
    """Holds the user's home folder, `me`, and the projects."""
    (stack.folder / "all/me").mkdir(parents=True)
    stack.env |= {"HOME": str(stack.folder / "all/me"), "CLAUDE_CONFIG_DIR": "", "CODEX_HOME": ""}
    return stack.folder / "all"


@pytest.fixture
def setup(stack, root):
    def run(folder, *args, code=0):
        stack.folder = root / folder
        stack.folder.mkdir(exist_ok=True)
        return stack.run("setup", *args, code=code)

    return run


def files_in(folder):
    return sorted(str(each.relative_to(folder)) for each in folder.rglob("*") if each.is_file())


def with_own_permission(folder):
    settings = folder / ".claude/settings.json"
    settings.parent.mkdir(parents=True)
    settings.write_text(json.dumps(OWN))
    return settings


@both_agents
@pytest.mark.parametrize("folder", ["shop", "me"])
def test_a_folder_with_no_setup_of_its_own_undoes_the_users(setup, root, agent, folder):
    setup("shop", agent, "--user")

    said = setup(folder, agent, "--undo").stdout

    assert files_in(root) == []
    assert ("undoes the setup for all projects" in said) == (folder == "shop")
    assert ("removed decide's hooks" in said, "removed decide's MCP server" in said) == (True, True)


@both_agents
@pytest.mark.parametrize("is_noted", [True, False])
def test_undoing_a_folders_own_setup_twice_leaves_the_users(stack, setup, root, agent, is_noted):
    setup("shop", agent, "--user")
    user_wide = files_in(root)
    setup("shop", agent)
    if not is_noted:
        (stack.home / "setup.json").unlink()

    setup("shop", agent, "--undo")
    again = setup("shop", agent, "--undo").stdout

    assert files_in(root) == user_wide
    assert ("Nothing to remove" in again, f"{agent} --user --undo" in again) == (True, True)


def test_a_user_setup_is_found_from_a_folder_that_was_undone_before_it(setup, root):
    setup("shop", "codex")
    setup("shop", "codex", "--undo")
    setup("shop", "codex", "--user")

    setup("shop", "codex", "--undo")

    assert files_in(root) == []


@pytest.mark.parametrize("undo", [["claude-code", "--undo"], ["--undo"]], ids=" ".join)
@pytest.mark.parametrize("scope", [[], ["--user"]], ids=["project", "user"])
def test_the_users_own_permissions_stay(setup, root, scope, undo):
    settings = [with_own_permission(root / each) for each in ("me", "shop")]
    setup("shop", "claude-code", *scope)
    setup("shop", "claude-code", *scope, "--next")

    setup("shop", *undo)
    setup("shop", *undo)

    assert [json.loads(each.read_text()) for each in settings] == [OWN, OWN]


def test_with_no_agent_named_every_setup_is_undone(setup, root):
    for agent in ("claude-code", "codex"):
        setup("shop", agent, "--permissions", "--track", "--next")
        setup("blog", agent)
        setup("blog", agent, "--user")
    written = files_in(root)

    said = setup("elsewhere", "--undo").stdout

    assert files_in(root) == []
    assert [each for each in written if f"{each}: removed" not in said] == []
    assert setup("elsewhere", "--undo").stdout.startswith("Nothing to remove")


@pytest.mark.parametrize("is_set_up_again", [False, True])
def test_a_setup_that_was_never_noted_is_undone_too(stack, setup, root, is_set_up_again):
    for agent in ("claude-code", "codex"):
        setup("shop", agent)
        setup("shop", agent, "--user")
    (stack.home / "setup.json").unlink()
    if is_set_up_again:
        setup("shop", "claude-code")

    setup("shop", "--undo")

    assert files_in(root) == []


def test_codexs_hooks_are_removed_from_a_linked_worktree_and_its_main_checkout(setup, root):
    git = ["git", "-C", root / "shop", "-c", "user.name=Ana", "-c", "user.email=ana@example.com"]
    setup("shop", "codex")
    for words in ("init", "add .", "commit -m Start", "worktree add ../branch"):
        subprocess.run([*git, *words.split()], check=True, capture_output=True)

    setup("branch", "--undo")

    assert list(root.glob("*/.codex/*")) == []


@pytest.mark.parametrize("damage", [b"{broken", b'{"hooks": 1}', b"\x80\x00\xff"])
def test_a_deleted_or_broken_project_does_not_stop_the_others(setup, root, damage):
    for folder in ("broken", "deleted", "shop"):
        setup(folder, "claude-code")
    shutil.rmtree(root / "deleted")
    broken = root / "broken/.claude/settings.json"
    intact = broken.read_bytes()
    broken.write_bytes(damage)

    done = setup("elsewhere", "--undo", code=2)

    assert (files_in(root), broken.read_bytes()) == (["broken/.claude/settings.json"], damage)
    assert (str(broken) in done.stderr, "is gone" in done.stdout) == (True, True)
    assert not (root / "deleted").exists()

    broken.write_bytes(intact)
    setup("elsewhere", "--undo")

    assert files_in(root) == []


def test_user_with_no_agent_named_leaves_the_projects(setup, root):
    setup("shop", "codex")
    project = files_in(root)
    setup("shop", "codex", "--user")
    setup("shop", "claude-code", "--user")

    setup("shop", "--user", "--undo")

    assert files_in(root) == project


def test_finding_nothing_is_said_and_writes_nothing(stack, setup, root):
    for agent in ([], ["codex"], ["codex", "--user"]):
        assert setup("shop", *agent, "--undo").stdout.startswith("Nothing to remove")

    assert (files_in(root), (stack.home / "setup.json").exists()) == ([], False)


def test_only_an_undo_may_leave_out_the_agent(setup):
    assert "claude-code or codex" in setup("shop", code=2).stderr


def test_claude_codes_note_that_the_server_was_accepted_goes_too(setup, root):
    setup("shop", "claude-code")
    local = root / "shop/.claude/settings.local.json"
    local.write_text(json.dumps({"enabledMcpjsonServers": ["decide", "other"]}))

    setup("shop", "--undo")

    assert json.loads(local.read_text()) == {"enabledMcpjsonServers": ["other"]}
