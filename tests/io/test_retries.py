import pytest

from mavuno.io import retries
from mavuno.io.retries import Amended, PassingFault, RateLimit, Retries


@pytest.fixture(autouse=True)
def no_waits(monkeypatch):
    monkeypatch.setattr(retries, "backoff", lambda _: 0)


def failing(faults):
    def attempt():
        if faults:
            raise faults.pop(0)
        return "page"

    return attempt


@pytest.mark.parametrize(("fault", "borne"), [(PassingFault, 4), (RateLimit, 12)])
def test_a_request_is_repeated_only_so_often(fault, borne):
    assert Retries("X").run(failing([Amended, *[fault] * borne])) == "page"
    with pytest.raises(fault):
        Retries("X").run(failing([fault] * (borne + 1)))


def test_nothing_is_asked_once_the_run_is_stopping():
    (stopping := Retries("X")).stop.set()
    assert stopping.run(failing([AssertionError])) is None
