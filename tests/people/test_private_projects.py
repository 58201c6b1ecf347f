"""A private project's decisions leave no trace for anyone outside it."""

import json
import re
from types import SimpleNamespace

import httpx
import mcp
import pytest

from decide.api.app import create_app
from decide.client import BadInput, NotFound
from support.processes import eventually
from support.stack import unique

MARKER = "zanzibar"
SETTINGS = {
    "groups": {"hr": ["ana"]},
    "projects": {"Payroll": {"members": ["hr"], "agents": ["payroll/*"]}},
    "contacts": {
        "ana": {"email": "ana@example.com"},
        "all": {"email": "all@example.com"},
    },
    "notify_on_request": ["email:all", "mail:human"],
}
QUESTION = "Which salary band for the new staff engineer"
OUTSIDERS = ("outsider", "viewer", "agent", "outsider's own agent")


@pytest.fixture(scope="module")
def payroll(team):
    """One of each thing that a private project can have, each with the marker in its text."""
    stack = team.stack
    ana = stack.colleague("ana")
    bot, m = stack.as_agent("payroll/bot"), MARKER

    def ask(**fields):
        said = {"context": m, "labels": [m], "project": "payroll", "key": unique(m)}
        return bot.request(f"{QUESTION} {m}?", [f"Low {m}", f"High {m}"], **said | fields)

    def call(command):
        action = {"tool": "Bash", "args": {"command": command}}
        return bot.request(action=action, project="PAYROLL", key=unique("k"))

    answered = ana.resolve(ask(topic="band", blockers=[f"{m}-1"]).id, 1, rationale=m)
    pending = ask(blockers=[f"{m}-2", "common"], urgency="high", assignees=["hr"])
    ana.comment(pending.id, m)
    held = ana.cancel(ask(blockers=[f"{m}-3"]).id, m)
    defaulted = bot.wait(ask(recommend=1, low_risk=True, deadline="1s").id, 30)
    for number in range(5):
        ana.resolve(call(f"npm test {m} {number}").id, "Approve")
    rule = ana.add_rule("Bash", project="payroll", prefix=f"make {m}")
    others = [call(f"make {m}"), call(f"cat {m}"), ask(), ask(after=[pending.id])]
    rows = [{"id": "1", "content": m}, {"id": "2", "content": m, "certain": False}]
    bot.call("POST", "/v1/tracked", {"decisions": rows, "source": m, "project": "payroll"})
    stack.redis.xadd("decide:requests", {"json": json.dumps({"project": "payroll", "x": m})})
    hidden = [each.id for each in ana.list(status="all", project="payroll", limit=0)]
    assert {each.id for each in (answered, pending, held, defaulted, *others)} <= set(hidden)
    outsider = stack.token("olaf", "human")
    headers = {
        "member": (stack.token("ana", "human", add=True), None),
        "outsider": (outsider, None),
        "viewer": (stack.token("vic", "viewer"), None),
        "agent": (stack.token("shop", "agent"), "shop/bot"),
        # The token from `decide login` speaks for any address, the asker's too.
        "outsider's own agent": (
            stack.client(outsider).call("POST", "/v1/login")["token"],
            "payroll/bot",
        ),
    }
    lookalike = stack.ask(f"{QUESTION}?", ["Low", "High"], blockers=["common"])
    return SimpleNamespace(**locals())


def every_route(paths):
    """The API's routes from its OpenAPI document, and the pages from the application itself."""
    found = [(verb.upper(), path) for path, verbs in paths.items() for verb in verbs]

    def pages(routes):
        for route in routes:
            if inner := getattr(route, "original_router", None):
                yield from pages(inner.routes)
            elif not getattr(route, "include_in_schema", True):
                yield from ((verb, route.path) for verb in route.methods)

    return found + [each for each in pages(create_app(None).routes) if each[1] != "/signout"]


def visits(payroll, verb, path):
    """Each way to aim one route at the private project: a path, a query and a body."""
    targets = [payroll.pending.id, payroll.answered.id, payroll.pending.id[-4:]]
    values = {
        "decision_id": [*targets, payroll.lookalike.id] if verb == "GET" else targets[:2],
        "rule_id": [payroll.rule["id"]],
        "work_id": ["common"],
        "verb": ["answer", "comment", "reverse"],
    }
    paths = [path]
    for name in re.findall(r"{(\w+)", path):
        pattern = rf"{{{name}(:\w+)?}}"
        paths = [re.sub(pattern, v, each) for each in paths for v in values.get(name, ["0" * 32])]
    if verb != "GET":
        bodies = [{}, {"choice": 1}, {"text": "text"}, {"ids": targets, "choice": 1}]
        bodies += [{"assignees": ["olaf"]}, {"state": "current"}]
        asked = {"question": "Q", "options": ["A", "B"], "low_risk": True}
        bodies += [asked | {"after": targets[:1]}, asked | {"topic": "band", "project": "payroll"}]
        return [(each, {}, body) for each in paths for body in bodies]
    queries = [{}]
    if "{" not in path:
        queries += [{"status": "all", "limit": 500}, {"search": "salary"}, {"ended": True}]
        queries += [{"project": "payroll", "status": "all"}, {"requestor": "payroll/bot"}]
        queries += [{"view": "all"}, {"view": "held"}, {"rule": payroll.rule["id"]}]
        queries += [{"id": targets}, {"shown": f"{targets[0]}:0"}, {"blocker": "common"}]
    if path == "/v1/events":
        queries = [{}]
    if path == "/live":
        queries = [{"shown": f"{targets[0]}:0", "view": view} for view in ("mine", "all", "held")]
    return [(each, query, None) for each in paths for query in queries]


def traces(payroll, who):
    """The requests whose replies show this caller the marker, or an ID that they did not send."""
    token, address = payroll.headers[who]
    stack = payroll.stack
    http = stack.http(token)
    http.headers.update({"Last-Event-ID": "0", **({"Decide-Actor": address} if address else {})})
    csrf = ""
    if not address:
        inbox = http.get(http.post("/v1/sign-ins").json()["path"], follow_redirects=True)
        csrf = re.search(r'name="csrf" value="(\w+)"', inbox.text)[1]
    routes, found = every_route(http.get("/openapi.json").json()["paths"]), set()
    assert {("GET", "/history"), ("GET", "/v1/decisions")} <= set(routes)
    for verb, route in routes:
        if who == "member" and verb != "GET":
            continue
        for path, query, body in visits(payroll, verb, route):
            sent = (
                {"json": body}
                if route.startswith("/v1")
                else {"data": body and body | {"csrf": csrf}}
            )
            text = _reply(http, verb, path, params=query, **sent)
            unsent = (each for each in payroll.hidden if each not in f"{path}{query}{body}")
            if MARKER in text or any(each in text for each in unsent):
                found.add(f"{verb} {route}")
    return found


def _reply(http, verb, path, **request):
    """A reply's text. A stream is read until it pauses."""
    text, is_stream = "", path in ("/live", "/v1/events")
    with http.stream(verb, path, timeout=0.7 if is_stream else 30, **request) as response:
        assert response.status_code < 500, path
        try:
            for chunk in response.iter_text():
                text += chunk
                if path == "/live":
                    break
        except httpx.ReadTimeout:
            assert is_stream
    return text


def test_the_walk_finds_the_marker_where_a_member_may_see_it(payroll):
    assert traces(payroll, "member") >= {
        *(f"GET /v1/{each}" for each in ("decisions", "dashboard", "events", "blocked", "ready")),
        *(f"GET /v1/{each}" for each in ("rules", "mail", "export", "work/{work_id}")),
        *(f"GET /{each}" for each in ("", "history", "history.csv", "rules", "live", "batch")),
        "GET /tracked",
        "GET /d/{decision_id}",
    }


@pytest.mark.parametrize("who", OUTSIDERS)
def test_no_route_and_no_page_shows_an_outsider_a_trace(payroll, who):
    assert traces(payroll, who) == set()
    assert payroll.ana.get(payroll.pending.id).status == "pending"


def test_a_hidden_decision_is_refused_as_a_missing_one_is_and_is_not_counted(payroll):
    stack, env = payroll.stack, {"DECIDE_TOKEN": payroll.outsider}
    olaf, missing = stack.client(payroll.outsider), "hq-dec-uuuuuu"

    hidden, absent = (stack.run("show", e, env=env, code=3) for e in (payroll.pending.id, missing))

    assert hidden.stderr.replace(payroll.pending.id, missing) == absent.stderr
    visible = sum((each.project or "").lower() != "payroll" for each in stack.person.list(limit=0))
    assert olaf.call("GET", "/v1/dashboard")["pending_total"] == visible
    assert olaf.call("GET", "/v1/status")["decisions"]["pending"] == visible
    assert olaf.blocked("common")[0]["blocked_by"] == ["private", payroll.lookalike.id]


def test_an_outsider_sees_what_it_asked_and_nobody_may_assign_to_one(payroll):
    shop = payroll.stack.client(*payroll.headers["agent"])

    asked = shop.request("May I read the rota?", ["Yes", "No"], project="payroll")

    assert asked.id in [each.id for each in shop.list(project="payroll")]
    payroll.ana.resolve(asked.id, "Yes")
    assert shop.wait(asked.id).answer == "Yes"
    with pytest.raises(NotFound):
        payroll.stack.client(payroll.outsider).get(asked.id)
    with pytest.raises(BadInput, match="not a member"):
        payroll.ana.assign(payroll.pending.id, ["olaf"])


def test_its_notices_reach_members_and_no_shared_channel(team, payroll):
    eventually(lambda: team.mail_to("ana", MARKER) and team.mail_to("all", QUESTION))

    assert team.mail_to("all", MARKER) == []
    assert "members_changed" in payroll.stack.run("people", "log", "--limit=0").stdout


@pytest.mark.anyio
async def test_mcp_and_the_session_hook_show_an_agent_that_takes_the_askers_name_nothing(payroll):
    stack, (token, address) = payroll.stack, payroll.headers["outsider's own agent"]
    env = {"DECIDE_TOKEN": token, "DECIDE_ACTOR": address}
    start = json.dumps({"hook_event_name": "SessionStart", "session_id": "s", "source": "startup"})
    server = mcp.StdioServerParameters(command=stack.program, args=["mcp"], env=stack.env | env)

    async with mcp.Client(server) as client:
        listed = await client.call_tool("list_decisions", {"search": "salary"})
        awaited = await client.call_tool("await_decision", {"id": payroll.answered.id})

    assert payroll.lookalike.id in str(listed) and awaited.is_error
    assert MARKER not in f"{listed}{stack.run('hook', 'claude-code', input=start, env=env).stdout}"
    assert MARKER in stack.run("hook", "claude-code", input=start, agent=address).stdout
