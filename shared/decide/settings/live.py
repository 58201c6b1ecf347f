"""Reloads the settings when their files change. After an invalid edit, the last valid ones stay."""

import contextlib
import json
import os
import threading
import time
from functools import cache
from pathlib import Path

import structlog

from decide.domain.errors import BadSettings, WorkerProblem
from decide.settings import home, loader
from decide.settings.model import Settings

LAST_GOOD_VARIABLE = "DECIDE_LAST_GOOD_SETTINGS"
"""Names a copy of the last valid settings, so that a worker can restart while they are invalid."""

_CHECK_EVERY = 0.2
log = structlog.get_logger()


class LiveSettings:
    def __init__(self, folder: Path, *, with_secrets: bool, last_good: Path | None = None) -> None:
        self.folder = folder
        self._with_secrets = with_secrets
        self._last_good = last_good
        self._lock = threading.Lock()
        self._last_stamps = self._file_stamps()
        self._checked_at = time.monotonic()
        self._problem: WorkerProblem | None = None
        try:
            self._settings = self._load()
        except BadSettings as error:
            if not (last_good and last_good.exists()):
                raise
            texts = json.loads(last_good.read_bytes())
            self._settings = loader.parse(folder, texts, with_secrets=with_secrets)
            self._keep_last_good(error)

    def current(self, *, fresh: bool = False) -> Settings:
        """The settings, which may lag a moment behind their files unless `fresh` is set."""
        with self._lock:
            if fresh or time.monotonic() - self._checked_at >= _CHECK_EVERY:
                self._checked_at = time.monotonic()
                self._reload_if_edited()
            return self._settings

    def problem(self) -> WorkerProblem | None:
        self.current()
        return self._problem

    def _reload_if_edited(self) -> None:
        if (stamps := self._file_stamps()) == self._last_stamps:
            return
        self._last_stamps = stamps
        try:
            self._settings = self._load()
            self._problem = None
            log.info("settings reloaded")
        except BadSettings as error:
            self._keep_last_good(error)

    def _keep_last_good(self, error: BadSettings) -> None:
        what = f"The last good settings are still in use, because of {str(error).rstrip('.')}."
        self._problem = WorkerProblem(what, "Mend that file, and check it with `decide doctor`.")
        log.error(what)

    def _load(self) -> Settings:
        texts = loader.read(self.folder)
        settings = loader.parse(self.folder, texts, with_secrets=self._with_secrets)
        if self._last_good and self._with_secrets:
            with contextlib.suppress(OSError):  # The disk may be full.
                home.write_privately(self._last_good, json.dumps(texts))
        return settings

    def _file_stamps(self) -> list[tuple[int, ...] | None]:
        def stamp(path: Path) -> tuple[int, ...] | None:
            try:
                stat = path.stat()
            except OSError:
                return None
            return stat.st_mtime_ns, stat.st_ctime_ns, stat.st_size, stat.st_ino

        return [stamp(self.folder / name) for name in loader.FILES]


@cache
def of_this_process(with_secrets: bool) -> LiveSettings:
    """Returns this process's shared `LiveSettings`. `with_secrets` expands `${VAR}` in them."""
    last_good = os.environ.get(LAST_GOOD_VARIABLE)
    return LiveSettings(
        home.settings_folder(),
        with_secrets=with_secrets,
        last_good=Path(last_good) if last_good else None,
    )
