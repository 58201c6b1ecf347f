"""One attempt to send: it patches `requests` only while it runs, and it holds up no other."""

import threading
from types import SimpleNamespace

import pytest
import requests
from requests.adapters import HTTPAdapter

from decide.domain.views.letters import Passage
from decide.notifier import attempts, channels, threads
from decide.notifier.attempts import Attempt
from decide.notifier.channels import Outlet
from support.processes import eventually


def is_patched():
    return HTTPAdapter.send.__module__ != "requests.adapters"


def watching(attempt=None):
    return attempts.watching(SimpleNamespace(), attempt or Attempt((), ()))


def say(url):
    return Outlet("webhook:ana", url).say("Hello", Passage("A test"))


@pytest.fixture(autouse=True)
def no_attempt_is_under_way():
    eventually(is_patched, equals=False)


def test_requests_is_unpatched_before_and_after_a_send_that_reads_retry_after(http):
    http.failing["/hook"] = 429

    failure = say(f"json://{http.address}/hook")

    assert failure.retry_after == 40
    assert not is_patched()


def test_the_patch_goes_when_an_attempt_raises():
    with pytest.raises(KeyError), watching():
        raise KeyError

    assert not is_patched()


def test_an_attempt_is_still_watched_after_an_earlier_one_ends(http):
    http.failing["/hook"] = 500
    attempt = Attempt((), ())
    started = threading.Event()
    may_post = threading.Event()

    def later_attempt():
        with watching(attempt):
            started.set()
            may_post.wait(30)
            requests.post(f"http://{http.address}/hook")

    with watching():
        later = threads.start(later_attempt)
        started.wait(30)
    may_post.set()
    later.result(30)

    assert attempt.statuses == [500]


def test_another_threads_request_passes_through_an_attempt_unchanged(http):
    http.failing["/other"] = 429
    attempt = Attempt((), ())

    with watching(attempt):
        reply = threads.start(lambda: requests.post(f"http://{http.address}/other")).result(30)

    assert reply.status_code == 429
    assert attempt.statuses == []


def test_an_attempt_that_timed_out_says_so_and_sends_nothing_more(http, monkeypatch):
    monkeypatch.setattr(channels, "SEND_TIMEOUT", 1)
    http.hanging.add("/hook")

    failure = say(f"json://{http.address}/hook?rto=600&retry=2")
    eventually(lambda: http.turned_away)
    http.hanging.clear()
    http.hang_up()
    eventually(is_patched, equals=False)

    assert (failure.cause, failure.is_final) == ("no answer within 1 s", False)
    assert http.requests == []
