"""Files that are attached to a question, through the CLI, the client and HTTP."""

import pytest

from decide.client import BadInput, NotFound
from support.stack import Stack, unique

ASK = ("request", "--question", "Which layout?", "--options", "Left,Right")


def file(folder, name, content):
    (folder / name).write_bytes(content)
    return folder / name


def test_a_file_of_the_largest_size_comes_back_whole_and_is_never_in_redis(service, tmp_path):
    content = b"0123456789" * 2**20
    used_before = service.redis.info("stats")["total_net_input_bytes"]

    asked = service.json(*ASK, "--attach", file(tmp_path, "ünï log.txt", content), agent=True)

    [attached] = asked["attachments"]
    assert [attached[e] for e in ("name", "type", "size")] == [
        "ünï log.txt",
        "text/plain",
        10 << 20,
    ]
    assert service.person.download(attached) == content
    assert service.redis.info("stats")["total_net_input_bytes"] - used_before < 2**20
    assert "ünï log.txt" in service.run("show", asked["id"]).stdout


@pytest.mark.parametrize(
    ("names", "size", "why"),
    [
        (["big"], 10 * 2**20 + 1, "at most 10 MiB"),
        (list("abcdefghijk"), 1, "10 attachments at most"),
        (["empty"], 0, "it is empty"),
        ([".env"], 1, "hold credentials"),
    ],
)
def test_what_cannot_be_attached_is_refused_and_nothing_is_asked(
    service, tmp_path, names, size, why
):
    flags = [f"--attach={file(tmp_path, name, b'x' * size)}" for name in names]
    asker = unique("crew/a")

    assert why in service.run(*ASK, *flags, agent=asker, code=2).stderr
    assert service.person.list(requestor=asker) == []


def test_the_service_refuses_a_large_file_and_another_agents_upload(service, tmp_path):
    [upload] = service.as_agent("crew/other").upload([file(tmp_path, "a.txt", b"theirs")])
    http = service.http(service.token(unique("bot"), "agent"))

    refused = http.post("/v1/attachments?name=big", content=b"x" * (10 * 2**20 + 1))

    assert (refused.status_code, "10 MiB" in refused.text) == (413, True)
    with pytest.raises(BadInput, match="you have uploaded no"):
        service.ask(attachments=[upload["id"]])


@pytest.mark.parametrize(
    ("name", "served_as"),
    [("a.html", None), ("a.svg", None), ("a.js", None), ('"\r.png', "image/png")],
)
def test_a_browser_runs_nothing_that_is_attached(service, tmp_path, name, served_as):
    asked = service.ask(attach=[file(tmp_path, name, b"<script>alert(1)</script>")])

    reply = service.http(service.stored["person_token"]).get(asked.attachments[0]["url"])

    assert reply.headers["content-type"] == (served_as or "application/octet-stream")
    assert reply.headers["content-disposition"].startswith("inline" if served_as else "attachment")
    assert "sandbox" in reply.headers["content-security-policy"]
    assert reply.headers["x-content-type-options"] == "nosniff"


def test_files_and_sessions_follow_privacy_redaction_and_a_backup(stack, tmp_path):
    stack.settings(projects={"vault": {"members": ["ana"]}}).up()
    ana, ben = stack.colleague("ana"), stack.colleague("ben")
    files = [file(tmp_path, "a.log", b"it is hunter2"), file(tmp_path, "b.log", b"harmless")]
    asked = stack.ask(project="vault", attach=files, session="s1", task="Open the vault")
    leaky, harmless = asked.attachments

    assert [each["task"] for each in ana.list_sessions()] == ["Open the vault"]
    assert ben.list_sessions() == stack.as_agent("crew/other").list_sessions() == []
    for look in (lambda: ben.download(leaky), lambda: ben.timeline("s1")):
        with pytest.raises(NotFound):
            look()

    stack.run("redact", asked.id, "--text", "hunter2")
    with pytest.raises(NotFound):
        ana.download(leaky)
    stored = b"".join(each.read_bytes() for each in stack.home.rglob("*.sqlite*"))
    assert (b"hunter2" in stored, b"harmless" in stored) == (False, True)

    stack.run("backup", tmp_path / "copy")
    stack.run("redact", asked.id)
    assert ana.get(asked.id).attachments == []
    (folder := tmp_path / "other").mkdir()
    with Stack(folder) as other:
        other.run("restore", tmp_path / "copy")
        assert other.up().person.download(harmless) == b"harmless"
