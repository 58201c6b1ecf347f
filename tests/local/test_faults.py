"""What `decide up` does about a frozen worker, a full disk and a damaged log."""

import os
import resource

import psutil

from support.processes import eventually
from support.stack import running


def problems(stack):
    return stack.json("status")["problem_details"]


def test_a_frozen_worker_is_reported_and_replaced_and_a_full_disk_is_outlived(stack):
    first = stack.up().ask()
    [frozen] = stack.children("notifier")
    eventually(lambda: stack.json("status")["workers"][0]["seen_seconds_ago"] < 5)
    frozen.suspend()

    [problem] = eventually(lambda: problems(stack))
    assert "No notifier" in problem["what"] and "decide worker" in problem["next_step"]
    assert problem["since"] < stack.json("status")["at"]
    eventually(lambda: running(frozen), 90, equals=False)
    eventually(lambda: problems(stack), equals=[])

    # A limit on the size of files fails each write as a full disk does, and children inherit it.
    def limit_files(size):
        for each in [psutil.Process(stack.process.pid), *stack.children()]:
            each.rlimit(resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    person, body = stack.http(stack.stored["person_token"]), {"choice": 1}
    limit_files(1)
    assert person.post(f"/v1/decisions/{first.id}/resolve", json=body).status_code == 503
    eventually(lambda: limit_files(resource.RLIM_INFINITY), errors=(psutil.Error,), equals=None)

    eventually(lambda: person.get("/readyz").status_code, 60, equals=200)
    assert stack.person.resolve(stack.ask().id, 1).answer == "JWT"
    assert stack.person.get(first.id).question == first.question


def test_a_damaged_log_is_kept_and_reported(stack):
    asked = stack.up().ask()
    stack.process.terminate()
    stack.process.wait()
    [log] = (stack.home / "redis/appendonlydir").glob("*.incr.aof")
    with log.open("ab") as file:
        file.write(bytes(4096))

    assert "4,096 zero bytes" in stack.up().log
    assert stack.person.get(asked.id).status == "pending"
    assert stack.json("status", "--retry")["problems"] == []
    stack.process.terminate()
    stack.process.wait()
    os.truncate(log, log.stat().st_size // 2)

    assert "DATA WAS LOST" in stack.up().log
    assert "DATA WAS LOST" in problems(stack)[0]["what"]
    assert len(list((stack.home / "redis").glob("damaged-*"))) == 2
