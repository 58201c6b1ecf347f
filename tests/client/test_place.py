import subprocess

import pytest

from decide.client import place


def git(*args):
    identity = ("-c", "user.name=test", "-c", "user.email=test@example.com")
    return subprocess.check_output(["git", *identity, *args], text=True).strip()


@pytest.mark.parametrize("has_a_reflog", [True, False])
@pytest.mark.parametrize("is_linked", [True, False])
def test_each_move_of_head_shows_at_once(tmp_path, monkeypatch, is_linked, has_a_reflog):
    git("init", "-q", tmp_path / "shop")
    monkeypatch.chdir(tmp_path / "shop")
    git("config", "core.logAllRefUpdates", str(has_a_reflog))
    git("commit", "--allow-empty", "-qm", "First")
    if is_linked:
        git("worktree", "add", "-q", "../side")
        monkeypatch.chdir(tmp_path / "side")

    for move in ("commit --allow-empty -qm Next", "checkout -qb fix", "reset -q HEAD~"):
        place.here()
        git(*move.split())
        here = place.here()

        assert (here["project"], here["commit"]) == ("shop", git("rev-parse", "HEAD"))
        assert here["branch"] == git("branch", "--show-current")
