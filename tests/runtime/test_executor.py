import time

import pytest

from mavuno.runtime.executor import Executor

SLOW_TASK = "import os, time; os.mkdir({started!r}); time.sleep(20); os.mkdir({ended!r})"


def test_ctrl_c_does_not_wait_for_the_work_beside_a_block(tmp_path):
    executor, started, ended = Executor(2), tmp_path / "started", tmp_path / "ended"
    task = SLOW_TASK.format(started=str(started), ended=str(ended))
    beside = executor.meanwhile(lambda: executor.map(exec, [task], "Checking", place="resident"))
    with pytest.raises(KeyboardInterrupt), beside:
        for _ in range(6000):
            if started.exists():
                raise KeyboardInterrupt
            time.sleep(0.01)
    assert not ended.exists()
    assert executor.map(abs, [-1], "Checking", place="resident") == [1]
