import signal
import time
from functools import partial

import pytest

from gapfit.pipeline.sweep.background import repeating
from gapfit.support import stopping
from gapfit.support.command import exit_status
from gapfit.support.stopping import unbroken


@pytest.fixture(autouse=True)
def on_a_terminal():
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, previous)


def two_signals_in_a_block(number, steps):
    with unbroken():
        signal.raise_signal(number)
        steps.append("first")
        signal.raise_signal(number)
        steps.append("second")
    steps.append("after")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=["Ctrl-C", "SIGTERM"])
@pytest.mark.parametrize(("patience", "reached"), [(600, ["first", "second"]), (-1, ["first"])])
def test_a_stop_waits_unless_the_user_insists(monkeypatch, number, patience, reached):
    monkeypatch.setattr(stopping, "PATIENCE", patience)
    handler, steps = signal.getsignal(number), []
    assert exit_status(partial(two_signals_in_a_block, number, steps)) == 128 + number
    assert steps == reached
    assert signal.getsignal(number) == handler
    assert exit_status(stopping.stop_if_asked) == 0


def test_a_background_job_stays_deaf_to_ctrl_c():
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    steps = []
    assert exit_status(partial(two_signals_in_a_block, signal.SIGINT, steps)) == 0
    assert steps == ["first", "second", "after"]


def test_a_fault_in_the_background_is_not_taken_for_a_stop(capsys):
    def fill_the_disk(_):
        raise OSError(28, "No space left on device")

    def wait_for_a_launcher():
        with repeating(fill_the_disk):
            for _ in range(6000):
                time.sleep(0.01)

    assert exit_status(wait_for_a_launcher) == 1
    assert "No space left" in capsys.readouterr().err
