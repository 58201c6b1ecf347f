"""The real Claude Code and Codex write transcripts with rewinds in them, and decide reads those."""

from decide.tracking import track
from support.processes import eventually
from support.scripted_model import Use


def decided(agent):
    return [each["content"] for each in track(agent.transcript())]


def clear_the_prompt(agent, typed):
    agent.press("C-u", until=lambda: typed not in agent.screen)


def test_claude_code_with_a_rewind_a_queued_message_a_paste_and_a_compaction(claude):
    go_on = claude.folder / "go-on"
    reads = [Use("Read", {"file_path": str(claude.local_settings)})] * 2
    wait = Use("Bash", {"command": f"until test -e {go_on}; do sleep 0.1; done"})
    claude.model.will([reads[0], "We chose Pinia.", reads[1]], "One.", "Two.", wait, "Three.")
    claude.start("--allowedTools=Bash", prompt="We chose Vue")
    claude.rests_after("One.")
    claude.enter("We decided on MongoDB")
    claude.rests_after("Two.")

    claude.enter("/rewind")
    claude.shows("(current)")
    claude.press("Up", until=lambda: "❯ (current)" not in claude.screen)
    claude.press("Enter", until=lambda: "Restore conversation" in claude.screen)
    claude.press("Enter", until=lambda: "Two." not in claude.screen)
    clear_the_prompt(claude, "MongoDB")
    claude.enter("We decided on Postgres")
    claude.model.hears("Postgres")
    claude.enter("We agreed to ship weekly")
    go_on.touch()
    claude.rests_after("Three.")
    claude.enter("/compact")
    claude.shows("Compacted")
    claude.model.will("Four.")
    claude.paste("We decided to use Oracle.\n" * 30)
    claude.enter(" We chose Go")
    claude.shows("Four.")

    expected = ["Use Vue", "Use Pinia", "Use Postgres", "Ship weekly", "Use Go"]
    eventually(lambda: decided(claude), equals=expected)
    assert all(each in claude.transcript().read_text() for each in ("MongoDB", "queued_command"))


def test_codex_with_two_rewinds(codex):
    codex.setup()
    codex.model.will("One.", "Two.", "Three.", "Four.", "Five.")
    codex.start(prompt="We chose Vue")
    codex.rests_after("One.")

    for wrong, reply, right, next_reply in (
        ("We decided on MongoDB", "Two.", "We decided on Postgres", "Three."),
        ("We chose Rust", "Four.", "We chose Go", "Five."),
    ):
        codex.enter(wrong)
        codex.rests_after(reply)
        codex.press("Escape", until=lambda: "↵ rewind" in codex.screen, within=0.4)
        # A second Enter would send the old message again, so the first gets time to act.
        codex.press("Enter", until=lambda reply=reply: reply not in codex.screen, within=10)
        codex.shows(wrong)
        clear_the_prompt(codex, wrong)
        codex.enter(right)
        codex.rests_after(next_reply)

    eventually(lambda: decided(codex), equals=["Use Vue", "Use Postgres", "Use Go"])
