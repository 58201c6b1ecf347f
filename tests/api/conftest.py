import pytest


@pytest.fixture(params=[{}, {"via": "framework"}], ids=["fast lane", "framework"])
def way(request):
    """A query to send with each call. Any extra parameter keeps a call out of the fast lane."""
    return request.param
