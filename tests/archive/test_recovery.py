"""One of the two stores is lost, or is replaced by an older copy."""

import shutil

import pytest

from decide.domain.errors import Conflict, Unauthenticated, Unreachable
from support import auditing, world
from support.postgresql import PostgresServer
from support.processes import RedisServer, eventually

RECOVER = "decide doctor --recover"


def pay(stack, key, **fields):
    action = {"tool": "pay", "args": {"to": key}}
    return stack.agent.request(action=action, key=key, project="shop", **fields)


def note(stack):
    return stack.agent.request(action={"tool": "note", "args": {}}, project="shop")


def allow_notes(stack):
    rule = {"tool": "note", "any_args": True, "project": "shop"}
    return stack.person.call("POST", "/v1/rules", rule)["id"]


def stop(stack):
    eventually(lambda: auditing.faults_of(stack), equals=[])
    stack.process.terminate()
    stack.process.wait()


def copy_of(stack, name):
    """Copies a part of the stopped service's folder, and gives a function that puts it back."""
    copy = stack.folder / "copy"
    copy.mkdir()
    for each in stack.home.glob(f"{name}*"):
        (shutil.copytree if each.is_dir() else shutil.copy)(each, copy / each.name)

    def put_back():
        stop(stack)
        lose(stack, name)
        shutil.copytree(copy, stack.home, dirs_exist_ok=True)

    return put_back


def lose(stack, name):
    for each in stack.home.glob(f"{name}*"):
        shutil.rmtree(each) if each.is_dir() else each.unlink()


def wait_until_evicted(stack, *decisions):
    client = stack.redis
    eventually(lambda: client.exists(*(f"decide:decision:{e.id}" for e in decisions)), equals=0)


def test_an_older_redis_is_noticed_and_revives_nothing(archiving):
    stack = archiving.up()
    call, token, rule = pay(stack, "one"), stack.token("ana", "human"), allow_notes(stack)
    stop(stack)
    put_back = copy_of(stack, "redis")
    stack.up().person.resolve(call.id, "Reject")
    stack.person.call("DELETE", "/v1/tokens/ana")
    stack.person.call("DELETE", f"/v1/rules/{rule}")
    later = stack.ask("Asked later?")
    put_back()

    assert RECOVER in stack.run("up", code=6).stderr
    assert "may be lost" in stack.run("doctor", "--recover").stdout

    assert stack.up().person.get(call.id).approved is False
    with pytest.raises(Conflict):
        stack.person.resolve(call.id, "Approve")
    with pytest.raises(Unauthenticated):
        stack.client(token).list()
    assert note(stack).status == "pending"
    assert stack.person.resolve(later.id, 1).answer == "JWT"
    assert stack.json("status")["problems"] == []
    eventually(lambda: auditing.faults_of(stack), equals=[])


def test_after_redis_is_lost_everything_comes_back_and_no_key_asks_anew(archiving):
    stack = archiving.settings(archive_after="1s", projects={"hr": {"members": ["human"]}}).up()
    token = stack.token("ana", "human")
    allow_notes(stack)
    rejected = [stack.person.resolve(pay(stack, f"k{n}").id, "Reject") for n in range(20)]
    held = stack.person.resolve(pay(stack, "held", blockers=["w"]).id, "Reject")
    approved = stack.person.resolve(pay(stack, "reversed").id, "Approve")
    wait_until_evicted(stack, held, approved)
    stack.person.reverse(approved.id, "Reject")
    waiting, private = stack.ask("Still open?"), stack.ask(project="hr")
    log = stack.json("people", "log")
    stop(stack)
    lose(stack, "redis")

    assert RECOVER in stack.run("up", code=6).stderr
    assert stack.json("doctor", "--recover")["found"] == "redis is behind"

    stack.settings().up()
    assert [pay(stack, f"k{n}").id for n in range(20)] == [each.id for each in rejected]
    assert pay(stack, "reversed").approved is False
    assert stack.ask("Still open?").id == waiting.id
    stack.person.resolve(stack.ask(blockers=["w"]).id, 1)
    assert [(e["id"], e["blocked_by"]) for e in stack.person.blocked()] == [("w", [held.id])]
    ana = stack.client(token)
    assert [each.id for each in ana.list()] == [waiting.id] != [private.id]
    assert ana.resolve(waiting.id, 1).resolved_by == "ana"
    assert note(stack).authority == "rule"
    assert stack.json("people", "log") == log
    eventually(lambda: auditing.faults_of(stack), equals=[])


def test_an_older_archive_is_noticed_and_what_it_lost_is_not_asked_again(stack):
    call = pay(stack.settings(archive_after="1s").up(), "one", blockers=["w"])
    stop(stack)
    put_back = copy_of(stack, "archive.sqlite")
    stack.up().person.resolve(call.id, "Reject")
    wait_until_evicted(stack, call)
    later = stack.ask()
    put_back()

    assert "archive is missing, empty or older" in stack.run("up", code=6).stderr
    with RedisServer(stack.home / "redis") as server:
        late_approval = world.command(world.resolving(call.id, 1), world.HUMAN)
        server.client.xadd("decide:commands", {"json": late_approval.model_dump_json()})
    assert stack.json("doctor", "--recover")["cancelled"] == [call.id]

    assert stack.up().person.get(call.id).status == "cancelled"
    assert [each["id"] for each in stack.person.blocked()] == ["w"]
    assert [each.id for each in stack.person.list()] == [later.id]
    eventually(lambda: auditing.faults_of(stack), equals=[])


def test_a_running_service_pauses_while_its_archive_is_gone(stack):
    waiting = stack.up().ask()
    assert len(stack.person.list()) == 1
    agent = stack.http(stack.stored["agent_token"])
    lose(stack, "archive.sqlite")

    eventually(lambda: agent.get(f"/v1/decisions/{waiting.id}").text, contains=RECOVER)
    assert RECOVER in stack.run("status", code=6).stderr
    assert "Every decision that had left Redis" in stack.run("doctor", "--recover").stdout

    assert stack.person.resolve(waiting.id, 1).answer == "JWT"
    eventually(lambda: auditing.faults_of(stack), equals=[])


@pytest.fixture
def on_its_own_redis(stack):
    with RedisServer(stack.folder / "redis") as server:
        stack.env["DECIDE_REDIS_URL"] = server.url
        yield server


def copy_of_the_running(server, stack):
    shutil.copytree(stack.folder / "redis", stack.folder / "copy")

    def put_back():
        server.kill()
        shutil.rmtree(stack.folder / "redis")
        shutil.copytree(stack.folder / "copy", stack.folder / "redis")
        server.start()

    return put_back


def test_a_running_service_answers_nothing_from_an_older_redis(stack, on_its_own_redis):
    call = pay(stack.up(), "one")
    put_back = copy_of_the_running(on_its_own_redis, stack)
    stack.person.resolve(call.id, "Reject")
    eventually(lambda: auditing.faults_of(stack), equals=[])
    put_back()

    with pytest.raises(Unreachable, match=RECOVER):
        stack.person.resolve(call.id, "Approve")

    stack.run("doctor", "--recover")
    assert stack.person.get(call.id).approved is False


def test_what_was_done_on_an_older_redis_while_the_archive_was_down_lifts_nothing(
    stack, on_its_own_redis
):
    with PostgresServer() as database:
        stack.env["DECIDE_ARCHIVE_URL"] = database.url()
        call, rule = pay(stack.up(), "one"), allow_notes(stack)
        tokens = [stack.token(each, "agent") for each in ("before", "after")]
        put_back = copy_of_the_running(on_its_own_redis, stack)
        stack.person.resolve(call.id, "Reject")
        stack.person.call("DELETE", "/v1/tokens/before")
        eventually(lambda: auditing.faults_of(stack), equals=[])
        database.kill()
        put_back()
        stack.person.resolve(call.id, "Approve")
        stack.person.call("DELETE", "/v1/tokens/after")
        stack.person.call("DELETE", f"/v1/rules/{rule}")
        meanwhile = stack.ask()

        database.start()
        eventually(lambda: stack.http().get("/readyz").text, contains=RECOVER)
        assert stack.json("doctor", "--recover")["overruled"] == [call.id]

        assert stack.person.get(call.id).approved is False
        assert [stack.http(each).get("/v1/decisions").status_code for each in tokens] == [401] * 2
        assert note(stack).status == stack.person.get(meanwhile.id).status == "pending"


def test_another_stores_archive_is_refused(stack, other):
    for each in (stack, other):
        each.up().ask()
        stop(each)
    stack.env["DECIDE_ARCHIVE_URL"] = f"sqlite:///{other.home}/archive.sqlite"

    assert "different stores" in stack.run("up", code=6).stderr
    assert "different stores" in stack.run("doctor", "--recover", code=2).stderr

    del stack.env["DECIDE_ARCHIVE_URL"]
    assert len(stack.up().person.list()) == 1
