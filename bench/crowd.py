"""Times the commands, routes and pages for tool calls in a large company, with memory capped."""

import asyncio
import json
import resource
import subprocess
import time

from throughput import drained, wires

from support.processes import eventually

PEOPLE, POLICIES, RULES, SESSIONS, ALLOWED, PENDING = 500, 200, 1000, 500, 30_000, 3000
MEMORY_CAP = 2**30


async def run_session(stack, session):
    project = f"p{session % 10}"
    agent, _ = wires(stack, f"{project}/agent{session % 50}")
    place = {"session": f"s{session}", "project": project}
    await agent.call("POST", "/v1/sessions", place | {"state": "working"})
    commands = [f"npm run task{n % RULES} -- {n}" for n in range(session, ALLOWED, SESSIONS)]
    commands += [f"./scripts/job{n % 300}.sh {n}" for n in range(session, PENDING, SESSIONS)]
    for command in commands:
        body = place | dict.fromkeys(("folder", "root"), f"/src/{project}")
        body["action"] = {"tool": "Bash", "args": {"command": command}}
        assert (await agent.call("POST", "/v1/decisions", body))[0] == 201
    agent.close()


async def fill(stack):
    _, person = wires(stack)
    for number in range(PEOPLE):
        await person.call("PUT", f"/v1/people/person{number}", {"role": "human"})
    groups = {f"team{n}": [f"person{m}" for m in range(n, PEOPLE, 20)] for n in range(20)}
    ask = {"then": "ask", "when": "args.amount > 5"}
    policies = [
        {"name": f"pay {n}", "tool": f"pay{n}", "assignees": [f"team{n % 20}"], **ask}
        for n in range(POLICIES)
    ]
    stack.settings(groups=groups, policies=policies, max_pending_per_agent=PENDING)
    eventually(lambda: len(stack.person.list_policies()), 60, equals=POLICIES)
    for number in range(RULES):
        rule = {"tool": "Bash", "project": f"p{number % 10}", "prefix": f"npm run task{number}"}
        await person.call("POST", "/v1/rules", rule)
    await asyncio.gather(*(run_session(stack, number) for number in range(SESSIONS)))
    person.close()  # It has idled for so long that it must connect again.
    for record in stack.person.list(limit=PENDING // 3):
        await person.call("POST", f"/v1/decisions/{record.id}/resolve", {"choice": 1})
    drained(stack)


def cap_memory():
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))


def jobs(stack):
    browser = stack.http(follow_redirects=True)
    link = stack.person.call("POST", "/v1/sign-ins")["path"]
    browser.post(link, headers={"Origin": stack.url}).raise_for_status()
    pending = stack.person.list(limit=1)[0].id
    session = next(e["key"] for e in stack.person.list_sessions() if e["state"] != "ended")
    settings = stack.home / "settings" / "decisions.json"
    pages = ["/", f"/d/{pending}", "/agents", f"/agents/{session}", "/rules", "/people", "/ops"]
    pages += ["/person?name=person7", "/history", "/history.csv", "/history.zip?project=p3"]
    commands = [
        *("agents", f"agents show {session}", f"agents tell {session} Hurry"),
        *("rules list", "rules list --policies", "rules suggest", f"show {pending}"),
        f"rules test --tool pay199 --args {json.dumps({'amount': 9}, separators=',:')}",
        "rules test --since 7d --prefix ./scripts/job7.sh --project p7",
        f"rules test --since 7d --settings {settings}",
        "rules add --preset build --all-projects",
        f"resolve {pending} --choice Approve --offer all",
        *("people list", "people log", "people add person7 --role viewer", "people remove person8"),
        *("dashboard", "status", "list", "doctor", "doctor --verify-history"),
        *("export --format csv", f"backup {stack.folder / 'backup'}"),
    ]

    def open_page(path):
        reply = browser.get(path).raise_for_status()
        assert "signin" not in reply.url.path

    def refused_page(path):
        assert browser.get(path).is_client_error

    def run(command):
        env = stack.env | stack.passing_the_token
        words = [stack.program, *command.split()]
        done = subprocess.run(words, env=env, capture_output=True, preexec_fn=cap_memory)
        assert done.returncode == 0, (command, done.stderr)

    yield from ((f"The page {path}", open_page, path) for path in pages)
    yield "The page /history.zip, which is refused as too large", refused_page, "/history.zip"
    yield from ((f"`decide {command}`", run, command) for command in commands)


async def slowest(stack, _seconds):
    for child in stack.children("decide"):
        child.rlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
    await fill(stack)
    took = {}
    for name, job, argument in jobs(stack):
        started = time.monotonic()
        await asyncio.to_thread(job, argument)
        took[name] = time.monotonic() - started
    ranked = sorted(took, key=took.get, reverse=True)
    return [(name, f"{took[name] * 1000:,.0f} ms") for name in ranked]
