import json
import subprocess

from support.processes import eventually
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
    eventually(lambda: fire("SessionStart"), contains="Use Svelte (tracked")


def test_a_guess_reaches_no_agent_and_no_export_until_a_person_confirms_it(service, tmp_path):
    project, agent = unique("project"), unique("crew/guesser")
    text = chat("We chose Vue", "Never cache the signed links on disk")
    saved = service.json("track", "-", "--save", "--project", project, input=text, agent=agent)
    guess = saved["decisions"][1]["id"]

    def shown():
        start = json.dumps({"hook_event_name": "SessionStart"})
        outputs = [service.run("hook", "claude-code", input=start, agent=agent).stdout]
        for command in ("checkpoint", "list --all", "export", "export --format csv"):
            outputs.append(service.run(*command.split(), "--project", project).stdout)
        service.run("export", "--format", "adr", tmp_path, "--project", project)
        outputs.append("".join(each.read_text() for each in tmp_path.glob("*.md")))
        assert all("Use Vue" in each for each in outputs)
        return ["signed links" in each for each in outputs]

    assert not any(shown())
    assert not service.agent.list(search="signed links on disk", project=project)
    assert "[POSSIBLY DECIDED]" in service.run("show", guess).stdout
    service.run("mark", guess, "current", agent=agent, code=4)
    service.run("mark", guess, "current", "--content", "Keep signed links out of the cache")
    assert all(shown())
    again = service.run("track", "-", "--save", "--project", project, input=text).stdout
    assert again == "## Decisions\n- Use Vue\n- Keep signed links out of the cache\n"


def test_saving_after_a_rewind_withdraws_what_it_took_back(service, tmp_path):
    project, path, session = unique("project"), tmp_path / "session.jsonl", unique("session")

    def say(name, parent, text):
        record = {"uuid": session + name, "parentUuid": parent and session + parent}
        with path.open("a") as file:
            print(json.dumps(record | {"type": "user", "message": {"content": text}}), file=file)
        return service.run("track", path, "--save", "--project", project).stderr

    say("1", None, "We chose MySQL")
    say("2", "1", "Switching to MongoDB")
    assert "Saved 1 new decision, and changed " in say("3", "1", "We chose Vue")

    checkpoint = service.run("checkpoint", "--project", project).stdout
    assert checkpoint == "## Decisions\n- Use MySQL\n- Use Vue\n"


def test_a_guess_that_was_superseded_is_not_shown_with_its_successor(service):
    text = chat("Never cache the signed links on disk", "Scratch that, cache the links in tmpfs")
    args = ("track", "-", "--save", "--project", unique("project"))
    guess, certain = service.json(*args, input=text)["decisions"]

    assert certain["supersedes"] == guess["id"]
    assert "on disk" not in service.run("show", certain["id"], agent=True).stdout


def test_an_agent_hears_of_what_a_person_kept_or_saved_from_its_own_transcript(service, tmp_path):
    project = tmp_path / unique("project")
    subprocess.run(["git", "init", "-q", project], check=True)

    def save(name, *texts):
        (tmp_path / name).write_text(chat(*texts))
        return service.json("track", tmp_path / name, "--save", "--project", project.name)

    def fire(name, transcript="own.txt"):
        event = {"hook_event_name": name, "cwd": str(project), "transcript_path": transcript}
        return service.run("hook", "claude-code", "--track", input=json.dumps(event)).stdout

    save("own.txt", "We chose Vue")
    kept, _ = save("other.txt", "We chose Kafka", "We chose Oracle")["decisions"]
    service.run("mark", kept["id"], "current")

    briefing = fire("SessionStart")
    assert [each in briefing for each in ("Vue", "Kafka", "Oracle")] == [True, True, False]
    assert "human confirmed it" in briefing
    fire("PreCompact", "gone.jsonl")
    eventually(lambda: fire("SessionStart"), contains="decisions were not saved")
    assert "not saved" not in fire("SessionStart")


def test_a_long_transcript_pushes_no_answer_out_of_an_agents_briefing(service):
    agent = unique("crew/busy")
    asked = service.as_agent(agent).request(unique("Which cache"), ["Redis", "None"])
    service.person.resolve(asked.id, 1)
    text = chat(*(f"We chose tool{n}" for n in range(150)))
    service.run("track", "-", "--save", "--project", unique("project"), input=text, agent=agent)

    start = json.dumps({"hook_event_name": "SessionStart"})

    assert asked.id in service.run("hook", "claude-code", input=start, agent=agent).stdout
