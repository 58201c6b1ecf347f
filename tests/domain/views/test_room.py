from decide.domain.views.room import room_lines

MB = 2**20


def report(limit_bytes, room, archived=None):
    memory = {"used_bytes": 61 * MB, "limit_bytes": limit_bytes, "room_for_decisions": room}
    return {"memory": memory, "archive": {"decisions": archived, "head": archived and "9:ab"}}


def test_the_room_that_is_left_is_given_in_decisions():
    assert room_lines(report(2048 * MB, 249_000, archived=44_102)) == [
        "Redis: 61 MB of 2,048 MB, with room for about 249,000 more decisions",
        "Archive: 44,102 decisions",
        "History's head: 9:ab",
    ]


def test_a_redis_with_no_limit_and_an_archive_that_is_down_are_named():
    memory, archive = room_lines(report(0, None))

    assert "no limit. Set `maxmemory`" in memory
    assert archive == "Archive: cannot be read just now"
