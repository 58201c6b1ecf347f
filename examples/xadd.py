"""Straight onto the stream, as any language with a Redis client can. Needs DECIDE_REDIS_URL."""

import json
import os
import uuid

import redis

me, key = "shop/importer", uuid.uuid4().hex
client = redis.Redis.from_url(os.environ["DECIDE_REDIS_URL"], decode_responses=True)
question = {"question": "Skip bad rows?", "options": ["Skip", "Stop"]}
client.xadd("decide:requests", {"json": json.dumps({**question, "requested_by": me, "key": key})})

position = "0"
while True:
    for _, entries in client.xread({f"decide:mail:{me}": position}, block=2000):
        position = entries[-1][0]
        for mail in (json.loads(fields["json"]) for _, fields in entries):
            if mail["key"] == key and mail["event"] in ("resolved", "cancelled", "refused"):
                print(mail.get("answer") or mail["subject"])
                raise SystemExit(mail["event"] != "resolved" or mail["approved"] is False)
