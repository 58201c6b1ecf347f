"""The real Claude Code and Codex under the three presets, and what the hook sees on the machine."""

import json
import subprocess

import pytest

from support.processes import eventually
from support.scripted_model import LAST_WORDS, Use
from support.stack import unique

COMMIT = "git add app.py && git commit -qm \"$(cat <<'EOF'\nDelete old users' names\nEOF\n)\""
TEST = "npm test 2>&1 | tail -5"


def git(folder, *args):
    identity = ("-c", "user.name=Dev", "-c", "user.email=dev@example.com")
    subprocess.run(["git", *identity, *args], cwd=folder, check=True, capture_output=True)


def with_the_presets(agent):
    """Sets the agent up in a project that has a link to a file outside it."""
    agent.setup("--permissions")
    agent.env |= {f"GIT_{who}_NAME": "Dev" for who in ("AUTHOR", "COMMITTER")}
    agent.env |= {"EMAIL": "dev@example.com"}
    for preset in ("read", "edit", "build"):
        adding = (agent.service.program, "rules", "add", "--preset", preset)
        agent.run(*adding, env=agent.service.passing_the_token)
    (agent.folder / "app.py").write_text("one\n")
    (agent.home / "notes.txt").write_text("mine\n")
    (agent.folder / "link.txt").symlink_to(agent.home / "notes.txt")
    return agent.stand_in("npm")


def only_the_last_two_reach_a_person(service, agent, test_runs):
    protected = service.person.resolve(agent.asks().id, "Reject")
    linked = service.person.resolve(agent.asks().id, "Reject")
    agent.shows(LAST_WORDS)

    assert (agent.folder / "app.py").read_text() == "four\n"
    assert test_runs.read_text() == "test\ntest\n"
    assert agent.run("git", "log", "--format=%s") == "Delete old users' names\n"
    assert "settings.json”, which is protected" in protected.effects_in_words["does"]
    assert f"link.txt leads to {agent.home}/notes.txt" in linked.context
    assert (agent.home / "notes.txt").read_text() == "mine\n"
    by_a_person = [each.id for each in agent.questions("all") if each.authority == "person"]
    assert sorted(by_a_person) == sorted([protected.id, linked.id])


def test_claude_code_makes_a_whole_fix_without_a_person(service, claude):
    test_runs = with_the_presets(claude)
    code = str(claude.folder / "app.py")

    def edit(old, new):
        return Use("Edit", {"file_path": code, "old_string": old, "new_string": new})

    claude.model.will(
        *(Use("Read", {"file_path": code}), edit("one", "two"), edit("two", "three")),
        *(Use("Bash", {"command": TEST}), edit("three", "four"), Use("Bash", {"command": TEST})),
        Use("Bash", {"command": COMMIT}),
        Use("Read", {"file_path": str(claude.folder / ".claude/settings.json")}),
        Use("Write", {"file_path": str(claude.folder / ".claude/settings.json"), "content": "{}"}),
        Use("Bash", {"command": "echo theirs > link.txt"}),
    )
    claude.start()

    only_the_last_two_reach_a_person(service, claude, test_runs)


def test_codex_makes_a_whole_fix_without_a_person(service, codex):
    test_runs = with_the_presets(codex)

    def run(command):
        asks = {"sandbox_permissions": "require_escalated", "justification": "It writes a file"}
        return Use("exec_command", {"cmd": command, "login": False, **asks})

    def patch(change):
        return run(f"apply_patch <<'END'\n*** Begin Patch\n{change}\n*** End Patch\nEND")

    def edit(old, new):
        return patch(f"*** Update File: app.py\n@@\n-{old}\n+{new}")

    codex.model.will(
        *(edit("one", "two"), edit("two", "three"), run(TEST), edit("three", "four"), run(TEST)),
        *(run(COMMIT), patch("*** Add File: .claude/settings.json\n+{}")),
        run("echo theirs > link.txt"),
    )
    codex.start()

    only_the_last_two_reach_a_person(service, codex, test_runs)


@pytest.fixture
def checkout(tmp_path):
    """A clone whose default branch has an unusual name, with links, a key and a second worktree."""
    origin, folder = tmp_path / "origin", tmp_path / unique("shop")
    git(tmp_path, "init", "--initial-branch=line", origin)
    for name in ("a.txt", "server.pem", "handbook/a.txt"):
        (origin / name).parent.mkdir(exist_ok=True)
        (origin / name).write_text("a")
    for name, target in {"same.txt": "a.txt", "key.txt": "server.pem", "out": tmp_path}.items():
        (origin / name).symlink_to(target)
    git(origin, "add", "-A")
    git(origin, "commit", "-m", "First")
    git(tmp_path, "clone", origin, folder)
    git(folder, "worktree", "add", tmp_path / "worktree")
    return folder


def prompt(service, folder, command, runtime="claude-code", **more):
    """What the hook decides when nobody answers."""
    event = {"hook_event_name": "PermissionRequest", "session_id": "s", "cwd": str(folder), **more}
    event |= {"tool_name": "Bash", "tool_input": {"command": command}}
    flags = ("--permissions", "--timeout=0.1s")
    said = service.run("hook", runtime, *flags, input=json.dumps(event)).stdout
    return json.loads(said)["hookSpecificOutput"]["decision"]["behavior"]


def test_the_hook_asks_a_person_where_the_machine_shows_more_than_the_text(service, checkout):
    for preset in ("read", "edit", "build", "publish"):
        service.person.add_rule(
            preset=preset, project=checkout.name, repository=str(checkout.parent / "origin")
        )
    plain = ["cat same.txt a.*", "touch new/a.txt", "git checkout line", "git push origin topic"]
    misleading = [
        *("cat key.txt", "cat s*.p*m", "cat *", "touch same.txt", "touch out/new.txt"),
        *("cd out && npm test", "cat out/../a.txt", "git checkout handbook", "git push"),
    ]

    allowed = [e for e in (*plain, *misleading) if prompt(service, checkout, e) == "allow"]

    assert allowed == plain
    on_record = service.person.list(project=checkout.name, status="all", authority="rule")
    assert len(on_record) == len(plain)
    assert prompt(service, checkout.parent / "worktree", "npm test") == "allow"


def test_outside_a_checkout_only_the_folder_where_the_agent_started_is_its_project(stack, tmp_path):
    start, elsewhere, transcript = (tmp_path / each for each in ("notes", "other", "rollout.jsonl"))
    start.mkdir()
    elsewhere.mkdir()
    transcript.write_text(json.dumps({"type": "session_meta", "payload": {"cwd": str(start)}}))
    stack.up().person.add_rule(preset="edit", all_projects=True)

    def touching_a_file_in(folder, path=transcript):
        return prompt(stack, folder, "touch a", "codex", transcript_path=str(path))

    assert [touching_a_file_in(start), touching_a_file_in(elsewhere)] == ["allow", "deny"]
    assert touching_a_file_in("/usr", path="") == "deny"


def test_setup_offers_the_presets_once_and_only_at_a_terminal(stack):
    git(stack.up().folder, "init")
    unattended = stack.run("setup", "claude-code", "--permissions").stdout
    assert ("rules add --preset read" in unattended, stack.person.list_rules()) == (True, [])

    first = stack.terminal("setup", "claude-code", "--permissions")
    first.expect_exact("an agent can run code that it wrote")
    first.expect_exact("Allow them?")
    first.sendline("y")
    first.expect_exact("Restart Claude Code")
    second = stack.terminal("setup", "codex", "--permissions")
    second.expect_exact("Restart Codex")

    made = eventually(stack.person.list_rules)
    assert {(e["preset"], e["repository"]) for e in made} == {
        (each, str(stack.folder)) for each in ("read", "edit", "build")
    }
    assert "Allow them?" not in second.before
