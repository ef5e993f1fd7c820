"""Long reads take turns."""

from concurrent.futures import ThreadPoolExecutor, wait

from tuyere.runtime import turns


def read():
    with turns.take_turn():
        return "done"


def test_a_read_waits_for_the_one_before(monkeypatch):
    monkeypatch.setattr(turns, "MAX_WAIT_S", 60)
    with ThreadPoolExecutor(1) as other:
        with turns.take_turn():
            second = other.submit(read)
            assert wait([second], timeout=0.1).not_done
        assert second.result(30) == "done"


def test_a_slow_read_does_not_hold_up_another():
    with ThreadPoolExecutor(1) as other, turns.take_turn():
        assert other.submit(read).result(30) == "done"


def test_a_slow_read_is_waited_for_only_once(monkeypatch):
    monkeypatch.setattr(turns, "MAX_WAIT_S", 0.05)
    with ThreadPoolExecutor(1) as other, turns.take_turn():
        reads = [other.submit(read) for _ in range(200)]
        assert not wait(reads, timeout=5).not_done
