"""`decide connect`, and what becomes of presses when workers die."""

import re
import stat

from support import slack_server, telegram_server
from support.processes import eventually
from support.slack_server import Slack
from support.stack import exit_code
from support.telegram_server import Telegram


def test_from_nothing_to_a_press_in_telegram_and_then_in_slack(stack):
    with Telegram() as telegram, Slack() as slack:
        terminal = stack.terminal("connect", "telegram", "--api-url", telegram.url)
        terminal.expect("Bot token")
        terminal.sendline(telegram_server.TOKEN)
        terminal.expect(r"https://t\.me/decide_test_bot\?start=([\w-]+)\s", timeout=60)
        assert ("█" in terminal.before, telegram_server.TOKEN in terminal.before) == (True, False)
        telegram.say("42", f"/start {terminal.match[1]}")
        card = telegram.wait_for("42", "A test from decide")
        telegram.press("42", card, "It works")
        terminal.expect("You answered: It works")
        assert exit_code(terminal) == 0
        stored = stack.home / "settings" / "chat-tokens.json"
        assert stat.S_IMODE(stored.stat().st_mode) == 0o600

        command = ("connect", "slack", "--api-url", slack.settings["api_url"])
        refused = stack.up().run(*command, input="xoxb-wrong\nxapp-wrong\n", code=2)
        assert ("invalid_auth" in refused.stderr, "xoxb" in stored.read_text()) == (True, False)
        assert '"socket_mode_enabled": true' in refused.stdout
        terminal = stack.terminal(*command)
        for prompt, token in (("Bot", slack_server.BOT_TOKEN), ("App", slack_server.APP_TOKEN)):
            terminal.expect(f"{prompt} token:")
            terminal.sendline(token)
        terminal.expect(r"direct message:\s+([\w-]+)\s")
        slack.say("U42", terminal.match[1])
        slack.press("U42", slack.wait_for("U42", "A test from decide"), "It works")
        assert exit_code(terminal) == 0

        asked = stack.ask()
        assert telegram.wait_for("42", asked.question).buttons
        assert card.buttons == {}
        stack.run("connect", "slack", agent=True, code=4)
        stack.run("people", "add", "ana")
        code = re.search(r"start=(\S+)", stack.run("connect", "telegram", "--for", "ana").stdout)
        telegram.say("43", f"/start {code[1]}")
        telegram.wait_until_told("43", "answers as ana")
        assert set(stack.json("doctor", "--send")["tests"].values()) == {"sent"}
        assert not re.search("loopback-token", stack.log)


def test_no_acknowledged_press_is_lost_with_its_worker_and_two_workers_share_one_poll(stack):
    with Telegram() as telegram, Slack() as slack:
        stack.settings(telegram=telegram.settings, slack=slack.settings, group_wait=0).up()
        stack.person.call("PUT", "/v1/people/human", {"telegram": "42", "slack": "U42"})
        [first], [beads] = stack.children("chat"), stack.children("beads")
        stack.spawn("worker", "chat", env={"DECIDE_LOG_LEVEL": "error"})
        asked = [stack.ask() for _ in range(3)]
        eventually(lambda: len(slack.sockets), equals=2)
        in_telegram = [telegram.wait_for("42", each.question) for each in asked]
        in_slack = slack.wait_for("U42", asked[2].question)
        assert (telegram.conflicts, len(telegram.messages)) == (0, 3)

        beads.suspend()  # So the presses are acknowledged, and not yet applied.
        for card in in_telegram[:2]:
            telegram.press("42", card, "Sessions")
        slack.press("U42", in_slack, "Sessions")
        eventually(lambda: telegram.unacknowledged + slack.unacknowledged, equals=[])
        first.kill()
        beads.resume()

        assert [stack.agent.wait(each.id, 30).answer for each in asked] == ["Sessions"] * 3
        eventually(lambda: [e.buttons for e in telegram.messages[:3]], equals=[{}] * 3)

        def problems():
            return " ".join(stack.person.call("GET", "/v1/status")["problems"])

        telegram.has_webhook = True
        telegram.say("42", "Hello")
        eventually(problems, contains="another program uses the same bot")
        telegram.has_webhook = False
        eventually(problems, equals="")
