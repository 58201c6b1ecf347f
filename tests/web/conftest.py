import os

import pytest
from playwright.sync_api import expect, sync_playwright

from support.processes import program
from support.proxy import Proxy
from support.stack import Stack

expect.set_options(timeout=15_000)


@pytest.fixture(scope="module")
def browser():
    path = program("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update"]
        yield playwright.chromium.launch(executable_path=path, args=quiet)


@pytest.fixture(scope="module")
def _site(tmp_path_factory, browser):
    with Stack(tmp_path_factory.mktemp("site")) as stack:
        yield stack.up()


@pytest.fixture
def site(_site):
    """A running service whose inbox is empty."""
    for each in _site.person.list(limit=0):
        if _site.person.get(each.id).status == "pending":
            _site.person.cancel(each.id)
    return _site


@pytest.fixture
def visit(browser):
    """Opens a URL in a browser of its own. A script error or CSP report fails the test."""
    contexts, complaints = [], []

    def opened(url, **options):
        contexts.append(browser.new_context(**options))
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: complaints.append(str(error)))
        page.on("dialog", lambda dialog: complaints.append(dialog.message))
        page.on("console", lambda m: "Security Policy" in m.text and complaints.append(m.text))
        page.goto(url)
        return page

    yield opened
    for context in contexts:
        context.close()
    assert complaints == []


@pytest.fixture
def proxy(site):
    """The way from every browser to the service. It adds no delay until a test sets one."""
    with Proxy(site.url) as made:
        yield made


@pytest.fixture(params=os.environ.get("LATENCIES", "600").split(), ids="{}ms".format)
def latency(request, proxy):
    """Delays each request, with its reply, by this long."""
    proxy.round_trip = int(request.param) / 1000


@pytest.fixture
def signed_in(site, visit, proxy):
    """Opens a page as the owner, or as a colleague's client, and waits until it is live."""

    def opened(path="/", person=None, **options):
        link = (person or site.person).call("POST", "/v1/sign-ins")["path"]
        page = visit("about:blank", **options)
        page.request.get(site.url + link, max_redirects=0)  # Ports share their cookies.
        if options.get("java_script_enabled") is False:
            page.goto(proxy.url + path)
        else:
            with page.expect_request(f"{proxy.url}/live?*"):
                page.goto(proxy.url + path)
        return page

    return opened
