"""Locates the data folder. It imports almost nothing, since it runs before every tool call."""

import os
import sys


def path() -> str:
    if chosen := os.environ.get("DECIDE_HOME"):
        return os.path.abspath(os.path.expanduser(chosen))
    return default_path()


def default_path() -> str:
    data_home = os.environ.get("XDG_DATA_HOME", "")
    if not os.path.isabs(data_home):  # The XDG specification says to ignore a relative path.
        usual = "~/Library/Application Support" if sys.platform == "darwin" else "~/.local/share"
        data_home = os.path.expanduser(usual)
    return os.path.join(data_home, "decide")
