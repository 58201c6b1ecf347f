import pytest

from decide.domain import times
from decide.domain.errors import BadInput

NEW_YEAR = 1_893_456_000


@pytest.mark.parametrize("written", ["2030-01-01T00:00Z", " 2030-01-01T01:00+01:00 "])
def test_a_time_with_a_zone_is_one_moment(written):
    assert times.zoned_time(written) == NEW_YEAR == times.epoch(times.iso(NEW_YEAR))


@pytest.mark.parametrize("written", ["2030-01-01T00:00", "2030-13-01T00:00Z", "3030-01-01T00:00Z"])
def test_a_time_with_no_zone_or_out_of_range_is_refused(written):
    with pytest.raises(BadInput, match="not a time with a zone"):
        times.zoned_time(written)


@pytest.mark.parametrize("written", ["2030-01-01", "2030-01-01T01:00+01:00", "1d"])
def test_since_takes_a_date_a_time_or_a_duration(written):
    assert times.since(written, now=NEW_YEAR + 86_400) == NEW_YEAR


def test_since_names_both_forms_when_it_gets_neither():
    with pytest.raises(BadInput, match=r"90s.*A date like"):
        times.since("lately", now=0)


def test_an_age_is_in_its_largest_whole_unit():
    assert list(map(times.age, (-1, 59, 60, 7199, 86_400))) == ["0s", "59s", "1m", "1h", "1d"]
    assert (times.up_to(300), times.up_to(None)) == ("≤5m", "more")


@pytest.mark.parametrize("written", ["2029-12-31", "2030-01-01T01:00+01:00", "1d"])
def test_until_is_the_end_of_a_last_day_or_a_time_or_a_duration_from_now(written):
    assert times.until(written, NEW_YEAR - 86_400) == NEW_YEAR
