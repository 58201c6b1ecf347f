import json

from support.stack import unique


def chat(*texts):
    return "".join(f"User: {text}\nAssistant: Noted.\n" for text in texts)


def test_saving_again_adds_only_what_is_new_and_keeps_corrections(service):
    project, texts = unique("project"), ["We chose MySQL", "We chose Vue", "We chose Kafka"]

    def save(*more):
        args = ("track", "-", "--save", "--project", project)
        return service.json(*args, input=chat(*texts, *more), agent=True)["decisions"]

    mysql, vue, kafka = (each["id"] for each in save())
    service.run("mark", vue, "current")
    service.run("mark", kafka, "not-a-decision")
    service.run("mark", mysql, "superseded", agent=True, code=4)
    *_, sqlite, _ = save("Switching to SQLite because it is simpler", "Switching to React")

    assert len(service.person.list(status="all", project=project)) == 5
    assert service.person.get(mysql).superseded_by == sqlite["id"]
    assert service.run("checkpoint", "--project", project).stdout == (
        "## Decisions\n- Use Vue\n- Use SQLite because it is simpler\n- Use React\n\n"
        "*1 decision superseded during session (not shown)*\n"
    )
    assert "Tracked from: stdin, message 0" in service.run("show", mysql).stdout
    service.run("mark", sqlite["id"], "not-a-decision")
    assert service.person.get(mysql).status == "resolved"


def test_a_transcript_answers_nothing_unblocks_nothing_and_tells_nobody(service):
    work = unique("work")
    pending, settled = service.ask(blockers=[work]), service.ask()
    service.run("resolve", settled.id, "--choice", "1")
    mail = service.redis.xlen("decide:mail:human")
    text = chat(f"We chose JWT for {pending.id}", f"Instead of {settled.id}, use Sessions")

    result = service.agent.call("POST", "/v1/track", {"transcript": text, "save": True})

    assert len(result["saved"]) == 2
    assert [service.agent.get(e.id).status for e in (pending, settled)] == ["pending", "resolved"]
    assert service.agent.blocked(work)
    service.run("request", "--question", unique("Q"), "--options", "A,B")
    assert service.redis.xlen("decide:mail:human") == mail + 1
    service.run("mark", settled.id, "superseded", code=5)


def test_the_hook_saves_before_compaction_only_when_opted_in(service, tmp_path):
    agent, path = unique("crew/tracker"), tmp_path / "session.jsonl"
    path.write_text(json.dumps({"type": "user", "message": {"content": "We chose Svelte"}}))

    def fire(name, *flags):
        event = json.dumps({"hook_event_name": name, "transcript_path": str(path)})
        return service.run("hook", "claude-code", *flags, input=event, agent=agent).stdout

    fire("PreCompact")
    assert fire("SessionStart") == ""
    fire("PreCompact", "--track")
    assert "Use Svelte (tracked" in fire("SessionStart")
