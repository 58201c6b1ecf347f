import pytest

from support.stack import Stack


@pytest.fixture
def archiving(stack, new_archive):
    """A service, not yet started, that archives whatever has been settled for a second."""
    stack.env["DECIDE_ARCHIVE_URL"] = new_archive()
    return stack.settings(archive_after="1s")


@pytest.fixture
def other(tmp_path):
    (tmp_path / "other").mkdir()
    with Stack(tmp_path / "other") as made:
        yield made
