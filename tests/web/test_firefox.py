"""The main flows in Firefox. Playwright cannot drive Debian's build, so Selenium does."""

import pytest
from selenium import webdriver
from selenium.common import NoSuchElementException, StaleElementReferenceException
from selenium.webdriver import ActionChains, Keys

from support.processes import eventually, program
from support.stack import unique


@pytest.fixture
def firefox():
    options = webdriver.FirefoxOptions()
    options.binary_location = program("firefox-esr", "firefox")
    options.add_argument("-headless")
    # Everything but loopback goes to a proxy that is not there, so Firefox reaches no other host.
    options.proxy = webdriver.Proxy({"httpProxy": "127.0.0.1:9", "sslProxy": "127.0.0.1:9"})
    with webdriver.Firefox(options, webdriver.FirefoxService(program("geckodriver"))) as driver:
        driver.set_window_size(1280, 900)
        yield driver


def test_answering_confirming_commenting_and_batches_work_in_firefox(site, proxy, firefox):
    def shows(selector, text=""):
        eventually(
            lambda: firefox.find_element("css selector", selector).text,
            errors=(NoSuchElementException, StaleElementReferenceException),
            contains=text,
        )

    def read(asked):
        shows("#pane h1", asked.question)
        shows("#pane:not(.just-appeared)")

    def press(*keys):
        ActionChains(firefox).send_keys(*keys).perform()

    def send_from_a_text_box():
        ActionChains(firefox).key_down(Keys.CONTROL).send_keys(Keys.ENTER).key_up(
            Keys.CONTROL
        ).perform()

    proxy.round_trip = 0.3
    firefox.get(proxy.url + site.person.call("POST", "/v1/sign-ins")["path"])
    first = site.ask(urgency="high")
    read(first)
    risky = site.ask(options=["Yes", "No"], kind="destructive", approve=1, blockers=[unique("w")])
    rest = [site.ask(), site.ask()]
    shows("#rows", rest[1].question)

    press("cHow many?")
    send_from_a_text_box()
    shows("#comments", "How many?")
    press(Keys.ESCAPE, "1rjust for v2")
    send_from_a_text_box()
    read(risky)
    press("1", Keys.ENTER)
    shows("#pane:not(.just-appeared) .second-step")
    press(Keys.SPACE, Keys.ENTER)
    read(rest[0])
    press("xjxX")
    shows("h1", "Answer 2 questions together")
    firefox.find_element("css selector", "[name=choice]").click()
    firefox.find_element("css selector", "main button").click()

    done = [site.agent.wait(each.id, 15) for each in (first, risky, *rest)]
    assert [each.answer for each in done] == ["JWT", "Yes", "JWT", "JWT"]
    assert done[0].rationale == "just for v2"
