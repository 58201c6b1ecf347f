import sys
from pathlib import Path

import pytest

from decide.domain.errors import BadSettings
from decide.settings import home
from decide.settings.environment import environment


@pytest.mark.parametrize(
    ("platform", "xdg_data_home", "folder"),
    [
        ("linux", "", "/home/ana/.local/share/decide"),
        ("linux", "relative", "/home/ana/.local/share/decide"),
        ("linux", "/data", "/data/decide"),
        ("darwin", "", "/home/ana/Library/Application Support/decide"),
        ("darwin", "/data", "/data/decide"),
    ],
)
def test_the_data_folder_is_in_the_systems_usual_place(
    monkeypatch, platform, xdg_data_home, folder
):
    monkeypatch.delenv("DECIDE_HOME")
    monkeypatch.setenv("HOME", "/home/ana")
    monkeypatch.setenv("XDG_DATA_HOME", xdg_data_home)
    monkeypatch.setattr(sys, "platform", platform)

    assert home.folder() == Path(folder)


def test_variables_are_parsed_and_an_empty_one_counts_as_unset(monkeypatch):
    monkeypatch.setenv("DECIDE_REDIS_DISPOSABLE", "yes")
    monkeypatch.setenv("DECIDE_REDIS_MAXMEMORY", "2MiB")
    monkeypatch.setenv("DECIDE_LOG_LEVEL", "")

    variables = environment()

    assert variables.redis_disposable is True
    assert variables.redis_maxmemory == 2 * 1024**2
    assert variables.log_level == "info"


def test_a_bad_variable_is_refused_by_name(monkeypatch):
    monkeypatch.setenv("DECIDE_REDIS_REPLICAS", "-1")

    with pytest.raises(BadSettings, match="DECIDE_REDIS_REPLICAS"):
        environment()
