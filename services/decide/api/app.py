"""Wires the service together and runs it."""

import asyncio
import socket
from importlib.metadata import version

import uvicorn
from fastapi import FastAPI

from decide.api import abandoned, lost_sessions, problems
from decide.api.bodies import Bodies
from decide.api.callers import Callers
from decide.api.context import Service
from decide.api.routes import (
    access,
    agents,
    attachments,
    chat,
    decisions,
    operations,
    overview,
    people,
    rules,
    sessions,
    teams,
    tracking,
    work,
)
from decide.api.watcher import Watcher
from decide.runtime.process import forever, with_retries
from decide.settings import live
from decide.settings.environment import environment
from decide.store import startup
from decide.store.notices import waiters
from decide.store.queues.gateway import Gateway
from decide.store.server.batching import BatchingRedis
from decide.store.work.graph import GraphCache
from decide.web import site

_KEEP_ALIVE = 75
"""Longer than the minute for which proxies keep an idle connection."""


def create_app(service: Service) -> FastAPI:
    app = FastAPI(
        title="decide",
        version=version("decision-beads"),
        responses=problems.DOCUMENTED,
        # FastAPI's documentation pages load their scripts from a CDN.
        docs_url=None,
        redoc_url=None,
        # FastAPI's own spans would hold paths, and so answer links. See `runtime/tracing.py`.
        telemetry={"tracing": False, "metrics": False, "logs": False},
    )
    app.state.service = service
    problems.install(app)
    decision_routes = (decisions, overview, teams, rules, work, agents, tracking)
    for module in (*decision_routes, attachments, sessions, people, chat, access, operations):
        app.include_router(module.router)
    site.install(app)
    return app


class _Server(uvicorn.Server):
    watcher: Watcher

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self.watcher.close()
        await super().shutdown(sockets)


async def run(
    redis_url: str, listener: socket.socket, certificate: str | None, key: str | None
) -> None:
    async with startup.open_store(redis_url, BatchingRedis) as client:
        watcher = Watcher(client)
        service = Service(
            client,
            Callers(client, live.of_this_process(with_secrets=False)),
            Gateway(client, watcher.offer),
            watcher,
            waiters.Waiters(client),
            GraphCache(client),
            environment().public_url,
        )
        config = uvicorn.Config(
            Bodies(create_app(service)),
            lifespan="off",
            ssl_certfile=certificate,
            ssl_keyfile=key,
            ws="none",
            log_level="warning",
            access_log=False,  # Paths hold answer links.
            server_header=False,
            backlog=8192,
            timeout_keep_alive=_KEEP_ALIVE,
            timeout_graceful_shutdown=3,
        )
        server = _Server(config)
        server.watcher = service.watcher

        async def background() -> None:
            await with_retries(lambda: startup.prepare(client))
            await asyncio.gather(
                forever(service.callers.listen),
                forever(service.gateway.listen),
                forever(service.watcher.step),
                forever(service.waiters.flush, waiters.FLUSH_EVERY),
                forever(abandoned.Abandoned(client, service.waiters).step, abandoned.LOOK_EVERY),
                forever(lost_sessions.LostSessions(client).step, lost_sessions.LOOK_EVERY),
            )

        # If either ends, so does the process: a service that cannot wake waiters must not linger.
        tasks = [asyncio.ensure_future(job) for job in (server.serve([listener]), background())]
        done, running = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        for task in running:
            task.cancel()
        for task in done:
            task.result()
