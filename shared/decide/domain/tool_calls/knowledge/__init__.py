"""What is known of programs, paths and words. It is data, in the TOML files of this folder."""

from functools import cache
from typing import Any


@cache
def table(name: str) -> dict[str, Any]:
    """The contents of one file, named without its `.toml`."""
    # Imported here, since every hook loads this package and few read from it.
    import tomllib
    from importlib import resources

    return tomllib.loads(resources.files(__name__).joinpath(f"{name}.toml").read_text("utf-8"))


@cache
def words(name: str, key: str) -> tuple[str, ...]:
    """The whitespace-separated words under `key` in the file `name`."""
    return tuple(table(name)[key].split())


def names_in(folder: str) -> list[str]:
    """The files of a subfolder, as `table` takes them."""
    from importlib import resources

    files = resources.files(__name__).joinpath(folder).iterdir()
    return sorted(
        f"{folder}/{e.name.removesuffix('.toml')}" for e in files if e.name.endswith(".toml")
    )
