import html
import json
import re

import pytest

from decide.client import Conflict, NotAllowed
from support.inbox import answer_link
from support.processes import eventually
from support.sso import CLIENT_SECRET, Provider, browser_of
from support.stack import Stack, unique

ROLES = {"Platform Team": "admin", "finance": "human", "payroll": "human", "staff": "viewer"}


@pytest.fixture(scope="module")
def company(tmp_path_factory):
    """It had people with tokens and an invitation before single sign-on was turned on."""
    with Stack(tmp_path_factory.mktemp("company")) as stack:
        stack.env["OIDC_SECRET"] = CLIENT_SECRET
        stack.up()
        stack.earlier = {name: stack.colleague(name) for name in ("ana", "ben", "cy", "dee")}
        for name in ("ana", "ben", "dee"):
            stack.person.call("PUT", f"/v1/people/{name}", {"email": f"{name.title()}@example.com"})
        stack.earlier["cy"].call("PUT", "/v1/people/me", {"email": "boss@example.com"})
        stack.anas_agent = stack.client(stack.earlier["ana"].call("POST", "/v1/login")["token"])
        stack.monitor = stack.colleague("prometheus", "viewer")
        stack.invitation = stack.json("invite", "eve")["url"]
        with Provider(stack.url) as provider:
            stack.oidc = {"issuer": provider.issuer, "client_id": "decide", "roles": ROLES}
            stack.oidc["client_secret"] = "${OIDC_SECRET}"
            set_up(stack, stack.oidc)
            yield stack


def set_up(stack, oidc):
    stack.settings(**{"oidc": oidc} if oidc else {})
    eventually(lambda: "single sign-on" in stack.http().get("/signin").text, equals=bool(oidc))


def signed_in_as(reply):
    """The name on the page, or else why the sign-in was refused."""
    found = re.search(r'data-person="(.*?)"', reply.text) or re.search(
        r'"alert">(.*?)<', reply.text
    )
    return html.unescape(found[1])


def sign_in(stack, *claims, **more):
    return signed_in_as(browser_of(stack, *claims, **more).get("/signin-sso"))


def record_of(stack, name):
    return next(each for each in stack.json("people", "list") if each["name"] == name)


def test_groups_set_the_role_at_each_sign_in_which_lasts_a_working_day(company):
    asked, address = company.ask(), f"{unique('fay')}@example.com"
    unlisted = ["finance", "/platform-team", "cfo@example.com"]
    browser = browser_of(company, "fay", ["finance", "Platform Team"], address)

    reply = browser.get("/signin-sso", params={"next": f"/d/{asked.id}"})

    assert (signed_in_as(reply), reply.url.path) == (address, f"/d/{asked.id}")
    assert "Max-Age=36000" in reply.history[-1].headers["set-cookie"]
    assert record_of(company, address)["role"] == "admin"
    assert sign_in(company, "fay", unlisted, "renamed@example.com") == address
    record = record_of(company, address)
    assert (record["role"], record["groups"]) == ("human", ["finance"])
    assert browser.get("/people").status_code == 403


def test_someone_in_no_listed_group_is_told_why_and_their_access_lapses(company):
    browser = browser_of(company, "gus", ["staff"], "gus@example.com")
    browser.get("/signin-sso")

    refusal = sign_in(company, "gus", ["sales"], "gus@example.com")

    assert "none of the groups" in refusal and "finance" in refusal and "sales" in refusal
    assert browser.get("/").url.path == "/signin"


def test_a_verified_address_joins_its_record_and_renews_its_tokens(company):
    ana = company.earlier["ana"]
    link = answer_link(company, company.ask(), "ana")
    for client in (ana, company.anas_agent):
        with pytest.raises(NotAllowed, match="has lapsed"):
            client.list()
    assert company.http().get(link).status_code != 200

    assert sign_in(company, "ana", ["finance"], "ana@example.com") == "ana"

    assert ana.list() and company.anas_agent.list() and company.monitor.list()
    assert company.http().get(link).status_code == 200
    assert sign_in(company, "another ana", ["finance"], "ana@example.com") != "ana"
    stored = json.loads(company.redis.hget("decide:roster", "ana"))
    company.redis.hset("decide:roster", "ana", json.dumps(stored | {"sso_until": 1}))
    company.redis.set("decide:roster-version", "0" * 16)
    set_up(company, None)
    for client in (ana, company.earlier["ben"]):
        with pytest.raises(NotAllowed, match="has lapsed"):
            eventually(lambda own=client: not own.list())
    set_up(company, company.oidc)


def test_an_unverified_address_joins_nobody(company):
    name = sign_in(company, "mal", ["finance"], "ben@example.com", False, preferred_username="ben")

    assert re.fullmatch(r"ben-\w{8}", name) and record_of(company, name)["email"] is None


def test_whoever_typed_in_a_colleagues_address_does_not_get_their_role(company):
    assert sign_in(company, "boss", ["Platform Team"], "boss@example.com") == "cy"

    with pytest.raises(NotAllowed, match="revoked"):
        company.earlier["cy"].list()


def test_someone_who_was_removed_stays_out_whether_or_not_they_had_signed_in(company):
    name = sign_in(company, "hal", ["finance"])
    for each in (name, "dee"):
        company.run("people", "remove", each)

    assert "was removed" in sign_in(company, "hal", ["finance"])
    assert "was removed" in sign_in(company, "dee", ["finance"], "dee@example.com")
    assert "was removed" in sign_in(company, "dee", ["finance"], "dee@example.com", False)
    company.run("people", "add", name)
    assert sign_in(company, "hal", ["finance"]) == name


def test_a_removed_persons_name_can_go_to_someone_else(company):
    company.run("people", "add", "max", "--email", "max@example.com")
    assert sign_in(company, "max", ["finance"], "max@example.com") == "max"
    company.run("people", "remove", "max")

    company.run("people", "add", "max", "--email", "maxine@example.com")

    assert "was removed" in sign_in(company, "max", ["finance"], "max@example.com")
    assert sign_in(company, "maxine", ["finance"], "maxine@example.com") == "max"


def test_the_overseers_record_is_only_an_admins_and_can_be_passed_on(company):
    company.run("people", "add", "human", "--email", "ola@example.com")
    browser = browser_of(company, "ola", ["Platform Team"], "ola@example.com")
    assert signed_in_as(browser.get("/signin-sso")) == "human"

    assert sign_in(company, "ola", ["staff"], "ola@example.com") == "ola@example.com"
    assert browser.get("/").url.path == "/signin"

    for name in ("pia", "quinn"):
        company.run("people", "add", "human", "--email", f"{name}@example.com")
        assert sign_in(company, name, ["Platform Team"], f"{name}@example.com") == "human"
    assert sign_in(company, "pia", ["Platform Team"], "pia@example.com") == "pia@example.com"


def test_a_call_that_waits_for_a_group_reaches_a_member_at_their_first_sign_in(company):
    policy = {"name": "pay", "tool": "pay", "then": "ask", "assignees": ["payroll"]}
    company.settings(oidc=company.oidc, policies=[policy])
    eventually(lambda: "pay" in company.run("rules", "list", "--policies").stdout)
    call = company.agent.request(action={"tool": "pay", "args": {}})

    name = sign_in(company, "ray", ["payroll"], "ray@example.com")

    assert company.agent.get(call.id).assignees == [name]


def test_invitations_are_off_and_the_operator_still_gets_in(company):
    with pytest.raises(Conflict, match="single sign-on"):
        company.person.call("POST", "/v1/invitations", {"name": "ida"})
    assert company.person.call("PUT", "/v1/people/ida", {})["invitation"] is None
    assert company.http().post(company.invitation).status_code == 403

    operator = company.http(follow_redirects=True).get(company.json("open")["url"])

    assert signed_in_as(operator) == "human"


def callback_for(browser, change=lambda url: url):
    """Goes through the provider, and stops before the way back."""
    url = change(browser.get("/signin-sso", follow_redirects=False).next_request.url)
    while "/signin-sso/callback" not in str(url):
        url = browser.get(url, follow_redirects=False).next_request.url
    return url


@pytest.mark.parametrize(
    ("name", "value"), [("nonce", "another"), ("code_challenge", "x" * 43), ("state", "another")]
)
def test_a_reply_to_another_request_is_refused(company, name, value):
    browser = browser_of(company, "jo", ["finance"])

    reply = browser.get(callback_for(browser, lambda url: url.copy_set_param(name, value)))

    assert reply.status_code == 403 and browser.get("/").url.path == "/signin"


def test_a_reply_works_once_and_only_in_the_browser_that_set_out(company):
    browser = browser_of(company, "kim", ["finance"])
    callback = callback_for(browser)
    thief = company.http(cookies={each.name: each.value for each in browser.cookies.jar})

    assert "from another browser" in signed_in_as(company.http().get(callback))
    assert browser.get(callback).url.path == "/"
    assert "invalid_grant" in signed_in_as(thief.get(callback))


def test_a_provider_that_is_down_is_named(company):
    set_up(company, company.oidc | {"issuer": Provider(company.url).issuer})

    eventually(lambda: sign_in(company, "lee", ["finance"]), contains="cannot be reached")

    assert company.ask().status == "pending"
    company.settings(oidc=company.oidc)
