"""Adds the pages and their assets to the service."""

from pathlib import Path

from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles

from decide.web import actions, answer_links, history, inbox, ops, sessions


def install(app: FastAPI) -> None:
    for module in (sessions, inbox, actions, history, ops, answer_links):
        app.include_router(module.router)
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
