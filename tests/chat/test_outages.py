"""A laptop that sleeps, a proxy, a certificate, and a second service on the same app."""

import asyncio
import http.server
import ssl
import threading
import time

import pytest

from decide.chat.bot import ChatError
from decide.chat.platforms import bot_for
from decide.domain.times import epoch
from decide.settings import model
from decide.store import keys
from support.processes import certificate, eventually, free_port
from support.slack_server import Slack
from support.socks import SocksProxy
from support.stack import Stack
from support.telegram_server import Telegram


def problems(stack):
    return " ".join(stack.json("status")["problems"])


def test_after_a_long_sleep_a_chat_is_told_to_press_again_and_the_deadline_waits(stack):
    with Telegram() as telegram:
        stack.settings(telegram=telegram.settings, group_wait=0).up()
        stack.person.call("PUT", "/v1/people/human", {"telegram": (me := telegram.new_account())})
        asked = stack.ask(low_risk=True, recommend=1, deadline="5s")
        message = telegram.wait_for(me, asked.question)
        eventually(lambda: stack.events(asked.id), contains="notified")
        eventually(lambda: stack.redis.hget(keys.TELEGRAM_POLLING, "polled_at"))

        telegram.unreachable = True
        [worker] = stack.children("chat")
        worker.kill()
        eventually(worker.is_running, equals=False)
        telegram.press(me, message, "Sessions")
        telegram.clock_ahead_by = 200
        stack.redis.hincrbyfloat(keys.TELEGRAM_POLLING, "polled_at", -200)
        eventually(time.time, until=lambda now: now > epoch(asked.deadline) + 1.5)
        assert stack.agent.get(asked.id).status == "pending"
        telegram.unreachable = False

        assert asked.question in telegram.wait_for(me, "press again").text
        assert stack.agent.get(asked.id).status == "pending"
        telegram.press(me, message, "Sessions")
        assert stack.agent.wait(asked.id, 30).answer == "Sessions"
        assert len(telegram.shown_in(me, "press again")) == 1


def test_a_second_service_on_a_slack_app_is_reported_and_a_bad_proxy_stops_nothing(stack, tmp_path):
    (tmp_path / "other").mkdir()
    with Slack() as slack, Telegram() as telegram, Stack(tmp_path / "other") as other:
        stack.settings(slack=slack.settings).up()
        eventually(lambda: len(slack.sockets), equals=1)
        assert problems(stack) == ""

        other.env["ALL_PROXY"] = "gopher://127.0.0.1:1"
        other.settings(slack=slack.settings, telegram=telegram.settings).up()

        eventually(lambda: problems(other), contains="connected to the same Slack app")
        eventually(lambda: problems(other), contains="ALL_PROXY or SSL_CERT_FILE cannot be used")
        assert other.person.resolve(other.ask().id, 1).answer == "JWT"


@pytest.mark.anyio
async def test_telegram_is_reached_through_a_socks_proxy(monkeypatch):
    with Telegram() as telegram, SocksProxy() as proxy:
        monkeypatch.setenv("ALL_PROXY", proxy.url)

        async with bot_for(model.Telegram(**telegram.settings)) as bot:
            assert await bot.name() == "decide_test_bot"

        assert telegram.url.endswith(f":{proxy.ports[0]}")


@pytest.mark.anyio
async def test_slack_goes_past_the_proxy_where_no_proxy_says_so(monkeypatch):
    with Slack() as slack:
        settings = model.Slack(**slack.settings)
        monkeypatch.setenv("HTTPS_PROXY", f"http://127.0.0.1:{free_port()}")
        with pytest.raises(ChatError, match="through the proxy"):
            async with bot_for(settings) as bot:
                await bot.name()

        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        counts = asyncio.Queue()
        async with bot_for(settings) as bot:
            receiving = asyncio.ensure_future(bot.receive(None, counts.put))
            assert await asyncio.wait_for(counts.get(), 10) == 1
            receiving.cancel()
            await asyncio.wait([receiving])


@pytest.mark.anyio
@pytest.mark.parametrize("platform", ["slack", "telegram"])
async def test_an_untrusted_certificate_is_named(tmp_path, platform):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate(tmp_path), tmp_path / "privkey.pem")
    with http.server.HTTPServer(("127.0.0.1", 0), http.server.BaseHTTPRequestHandler) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.handle_request, daemon=True).start()
        url = f"https://127.0.0.1:{server.server_port}"
        settings = {
            "slack": model.Slack(bot_token="xoxb-1", app_token="xapp-1", api_url=url),
            "telegram": model.Telegram(token="1:a", api_url=url),
        }

        with pytest.raises(ChatError, match=r"certificate is not trusted \(self.signed"):
            async with bot_for(settings[platform]) as bot:
                await bot.name()
