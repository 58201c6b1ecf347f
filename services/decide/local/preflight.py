"""Finds the usual reasons why the service would not start, before one that runs is stopped."""

from decide.local import redis_server
from decide.settings import home, loader
from decide.settings.environment import environment


def check() -> None:
    folder = home.settings_folder()
    loader.parse(folder, loader.read(folder), with_secrets=True)
    if not environment().redis_url:
        redis_server.choose(home.folder() / "redis")
