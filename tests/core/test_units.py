import pytest

from smmlab.core.units import base_unit, read_microseconds, read_seconds


def test_a_duration_is_read_in_its_unit():
    assert [read_seconds(text) for text in ("90s", "1.5 min", "20m", "2hours")] == [
        90,
        90,
        1200,
        7200,
    ]
    assert [read_microseconds(text) for text in ("150\xb5s", "2.5 MS", "1s")] == [150, 2500, 10**6]


@pytest.mark.parametrize(("read", "text"), [(read_seconds, "5ms"), (read_microseconds, "5m")])
def test_minutes_and_milliseconds_are_not_taken_for_each_other(read, text):
    with pytest.raises(ValueError, match="write it"):
        read(text)


def test_a_metric_in_metres_is_not_converted_to_seconds():
    assert (base_unit("m"), base_unit("min")) == (("m", 1), ("s", 60))
