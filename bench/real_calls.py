"""Times recorded tool calls that rules cover, over HTTP, in this checkout and in another.

    PYTHONPATH=tests python bench/real_calls.py FOLDER OTHER_DECIDE

FOLDER has `.jsonl` files with one call a line: `project`, `tool`, `args` and `cwd`, under
/home/dev/PROJECT. No call is run. Both services run at once, and take turns with each call.
"""

import argparse
import json
import random
import statistics
import tempfile
import time
from pathlib import Path

import uvloop
from throughput import RULES, wires

from support.stack import Stack

HOME = "/home/dev"


async def timed(agent, call, place):
    """Milliseconds until the reply, or None if no rule answered."""
    body = {"action": {"tool": call["tool"], "args": call["args"]}, "project": "shop", **place}
    started = time.monotonic()
    _, record = await agent.call("POST", "/v1/decisions", body)
    return (time.monotonic() - started) * 1000 if record.get("authority") == "rule" else None


async def compare(ours, other, calls):
    (our_agent, our_person), (other_agent, other_person) = wires(ours), wires(other)
    for person in (our_person, other_person):
        for number in range(RULES):
            rule = {"tool": "Bash", "project": "shop", "prefix": f"npm run task{number}"}
            await person.call("POST", "/v1/rules", rule)
    for preset in ("read", "edit", "build"):
        await our_person.call("POST", "/v1/rules", {"preset": preset, "project": "shop"})
    for call in calls:  # Every release has exact rules.
        rule = {"tool": call["tool"], "args": call["args"], "project": "shop"}
        await other_person.call("POST", "/v1/rules", rule)
    pairs = []
    for call in calls:
        place = {"folder": call["cwd"], "branch": "topic"}
        checkout = {"root": f"{HOME}/{call['project']}", "home": HOME}
        pairs.append(
            (await timed(our_agent, call, place | checkout), await timed(other_agent, call, place))
        )
    covered = [each for each in pairs if all(each)]
    medians = [statistics.median(each) for each in zip(*covered, strict=True)]
    print(f"Median of {len(covered):,} calls that both cover: {medians[0]:.1f} ms here,", end=" ")
    print(f"{medians[1]:.1f} ms in the other, a ratio of {medians[0] / medians[1]:.2f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("other", help="the other checkout's `decide` program")
    parser.add_argument("--calls", type=int, default=2000)
    args = parser.parse_args()
    files = sorted(args.folder.glob("*.jsonl"))
    calls = [json.loads(line) for each in files for line in each.read_bytes().splitlines()]
    sample = random.Random(1).sample(calls, min(args.calls, len(calls)))
    with (
        tempfile.TemporaryDirectory() as one,
        tempfile.TemporaryDirectory() as another,
        Stack(Path(one)) as ours,
        Stack(Path(another), args.other) as other,
    ):
        uvloop.run(compare(ours.up(), other.up(), sample))


if __name__ == "__main__":
    main()
