import pytest

from support.effects import PLACE


@pytest.fixture
def run(world):
    return lambda line, **fields: world.command(line, **PLACE | fields)
