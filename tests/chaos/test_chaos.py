import pytest

from chaos.run import run

pytestmark = pytest.mark.timeout(400)


def test_a_short_run_breaks_no_promise(tmp_path):
    broken, faults = run(tmp_path, 360, seed=1, pause=0.7)
    assert (broken, faults.total() >= 3) == ([], True)


def test_a_planted_bug_is_caught(tmp_path):
    broken, _ = run(tmp_path, 200, seed=1, pause=1000, planted=True)
    assert any("more than one answer" in each for each in broken)


def test_after_redis_is_lost_no_ending_changes(tmp_path):
    broken, faults = run(tmp_path, 1000, seed=2, pause=1.2, loses_redis=True)

    assert (broken, faults["lose_redis"] >= 1) == ([], True)
