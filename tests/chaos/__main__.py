import argparse
import sys
import tempfile
import time
from pathlib import Path

from chaos.run import run

parser = argparse.ArgumentParser(prog="make chaos ARGS=")
parser.add_argument("--decisions", type=int, default=20_000)
parser.add_argument("--seed", type=int, default=1)
parser.add_argument("--pause", type=float, default=2, help="seconds between faults")
parser.add_argument("--plant-bug", action="store_true", help="commits check no versions")
parser.add_argument("--lose-redis", action="store_true", help="also empty Redis, and recover")
args = parser.parse_args()

started = time.monotonic()
with tempfile.TemporaryDirectory() as folder:
    broken, faults = run(
        Path(folder),
        args.decisions,
        args.seed,
        pause=args.pause,
        planted=args.plant_bug,
        loses_redis=args.lose_redis,
    )
    if broken and "Traceback" in (log := (Path(folder) / "log").read_text()):
        print(log[log.rindex("Traceback") :][:3000])
print(*broken[:20], sep="\n")
print(f"{args.decisions:,} decisions in {time.monotonic() - started:.0f} s; faults: {dict(faults)}")
print(f"{len(broken):,} broken promises")
sys.exit(bool(broken))
