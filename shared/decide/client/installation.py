"""Which of the two packages is installed, and what to say when the small one is not enough."""

import contextlib
from collections.abc import Iterator
from importlib.util import find_spec

from decide.domain.errors import BadSettings


def is_only_the_client() -> bool:
    return find_spec("decide.store") is None


def version() -> str:
    from importlib import metadata

    return metadata.version("decision-beads-client" if is_only_the_client() else "decision-beads")


@contextlib.contextmanager
def missing_modules_explained(extra: str) -> Iterator[None]:
    """Turns a failed import into advice. `extra` is the client's extra that has the libraries."""
    try:
        yield
    except ModuleNotFoundError as error:
        if not is_only_the_client():
            raise
        if (error.name or "").startswith("decide."):
            raise BadSettings(
                "This needs the whole product, decision-beads. Only its client is installed."
            ) from None
        raise BadSettings(
            f"This needs {error.name}. Install decision-beads-client with its extra `{extra}`."
        ) from None
