"""`make bench`: the finished product under `decide up`, side by side with its peers."""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import crowd
import history
import laptop
import policies
import scale
import stalls
import throughput
import uvloop

from decide.client.identity import RUNTIMES
from support.stack import DECIDE, Stack

PARTS = {
    "lifecycles": throughput.lifecycles,
    "stream": throughput.stream,
    "wake-up": throughput.wake_up,
    "rules": throughput.rules,
    "policies": policies.allowed_calls,
    "proxy": policies.proxy,
    "cli": throughput.cli,
    "hooks": laptop.hooks,
    "idle": laptop.idle,
    "waiters": throughput.waiters,
    "timers": scale.timers,
    "memory": history.memory_left,
    "million": history.in_sqlite,
    "million-postgresql": history.in_postgresql,
    "crowd": crowd.slowest,
    "stalls": stalls.longest_asks,
}


def peers(folder, seconds):
    for name in ("langgraph", "dbos", "temporal"):
        command = [folder / "venv/bin/python", Path(__file__).with_name("peers.py"), name]
        said = subprocess.check_output([*command, str(seconds), folder / "temporal/bin/temporal"])
        found = json.loads(said.splitlines()[-1])
        yield f"{name}: lifecycles a second", f"{found['per_second']:.0f}"
        if "wake_p99" in found:
            yield f"{name}: wake-up p99", f"{found['wake_p99'] * 1000:.1f} ms"


def ours(part, seconds, program):
    with tempfile.TemporaryDirectory() as folder, Stack(Path(folder), program) as stack:
        return uvloop.run(PARTS[part](stack.up(), seconds))


def fsync_ms():
    """The peers and raw XADD wait for the disk more than decide does, so the ratios follow this."""
    with tempfile.TemporaryFile(buffering=0) as file:
        started = time.monotonic()
        for _ in range(1000):
            file.write(b"x" * 1024)
            os.fsync(file.fileno())
        return time.monotonic() - started


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", type=Path, help="their environment")
    parser.add_argument("--program", default=DECIDE, help="another release, to compare with")
    parser.add_argument("--seconds", type=float, default=15)
    parser.add_argument("--only", nargs="+", choices=[*PARTS, "peers"], default=[*PARTS, "peers"])
    args = parser.parse_args()
    for name in [each for each in os.environ if each.startswith(("DECIDE_", "GT_", *RUNTIMES))]:
        del os.environ[name]
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    print(f"{os.cpu_count()} cores, Python {sys.version.split()[0]}, fsync {fsync_ms():.2f} ms")
    for part in args.only:
        if part == "peers":
            rows = peers(args.peers, args.seconds)
        else:
            rows = ours(part, args.seconds, args.program)
        for measure, figure in rows:
            print(f"| {measure} | {figure} |", flush=True)


if __name__ == "__main__":
    main()
