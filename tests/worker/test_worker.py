import io
import os
import queue
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import psutil
import pytest

from modelbuilder.project.settings import Settings
from modelbuilder.worker import logs
from modelbuilder.worker.client import Worker
from modelbuilder.worker.protocol import MessagePipe
from modelbuilder.worker.workspace import Workspace, sweep_workspaces
from tests.faults.inject import Fault, Faults, wait_until
from tests.support import found


@pytest.fixture
def faults(tmp_path):
    with Faults(tmp_path) as faults:
        yield faults


@pytest.fixture
def worker(faults):
    with Worker() as worker:
        yield worker


@pytest.fixture
def out(tmp_path):
    (tmp_path / "outputs").mkdir()
    yield tmp_path / "outputs" / "out.csv"
    assert list((tmp_path / "outputs").iterdir()) == []


def start_waiting(worker, out, **args):
    events = queue.SimpleQueue()
    job_id = worker.submit("probe.wait", events.put, out=out, **args)
    assert events.get(timeout=60)["type"] == "waiting"
    return job_id, events


def test_arguments_are_validated_and_results_are_plain(worker):
    final = worker.run("probe.typed", settings=Settings(roles={"label": "größe"}), path=Path("a/b\udcff.csv"))
    assert final["result"] == {"label": "größe", "name": "b\udcff.csv", "numbers": [1.5, None], "count": 3}


def test_an_error_keeps_what_was_found_before_it(worker):
    events = []
    final = worker.run("probe.refuse", events.append)
    assert [event["type"] for event in events] == ["diagnostic", "diagnostic", "finished"]
    assert not final["ok"]
    assert [each["code"] for each in final["diagnostics"]] == ["output-exists", "file-not-found"]


def test_a_bug_is_reported_without_the_users_cells(worker):
    problem = found(worker.run("probe.leak", cell="Jane Doe")["diagnostics"], "internal-error")
    log, details = Path(problem.log).read_text(encoding="utf-8"), logs.details(problem.code, problem.log)
    assert "Jane Doe" not in log + problem.message
    assert "JANE DOE" in log
    assert "jane doe" not in details.lower()
    assert all(part in details for part in ("KeyError", "ValueError", "in leak", "UserWarning", "numpy: "))
    assert worker.run("probe.echo")["ok"]


def test_a_failed_allocation_is_out_of_memory(worker):
    found(worker.run("probe.allocate")["diagnostics"], "out-of-memory")


def test_stop_ends_a_running_job_and_drops_a_queued_one(worker, out):
    running, events = start_waiting(worker, out)
    pid = worker.pid
    queued = worker.submit("probe.echo", events.put)
    worker.stop(queued)
    worker.stop(running, kill_after=None)
    finals = [events.get(timeout=60) for _ in range(2)]
    assert [(each["job"], each["ok"], each["stopped"]) for each in finals] == [
        (running, False, True),
        (queued, False, True),
    ]
    following = worker.run("probe.echo")
    assert (following["stopped"], following["result"]["pid"]) == (False, pid)


def test_a_job_that_ignores_stop_is_killed_and_not_called_a_crash(worker, out):
    job_id, events = start_waiting(worker, out, heed_stop=False)
    worker.stop(job_id, kill_after=0.1)
    final = events.get(timeout=60)
    assert (final["stopped"], final["diagnostics"]) == (True, [])
    assert worker.run("probe.echo")["ok"]


def test_a_killed_worker_is_reported_tidied_after_and_replaced(worker, faults, out):
    _, events = start_waiting(worker, out)
    os.kill(worker.pid, signal.SIGKILL)
    found(events.get(timeout=60)["diagnostics"], "worker-crashed")
    faults.assert_nothing_left()
    assert worker.run("probe.echo")["ok"]


def test_a_frozen_worker_is_ended(worker, out, monkeypatch):
    monkeypatch.setattr("modelbuilder.worker.process.FROZEN_WORKER_SECONDS", 0.1)
    _, events = start_waiting(worker, out)
    psutil.Process(worker.pid).suspend()
    assert "suspended" in found(events.get(timeout=60)["diagnostics"], "worker-crashed").message


def test_a_worker_that_died_while_idle_costs_no_job(worker, faults):
    process = psutil.Process(worker.run("probe.echo")["result"]["pid"])
    process.kill()
    wait_until(lambda: process.status() == psutil.STATUS_ZOMBIE and process.num_threads() == 1)
    assert worker.run("probe.echo")["ok"]


def test_a_segfault_leaves_its_frames_in_the_details(tmp_path):
    with Faults(tmp_path, Fault("segfault", "worker", at="probe.echo")), Worker() as worker:
        crash = found(worker.run("probe.echo")["diagnostics"], "worker-crashed")
    assert "memory that is not its own" in crash.message
    assert "in string_at" in logs.details(crash.code, crash.log)


def test_native_noise_and_half_an_event_have_no_effect(tmp_path):
    with Faults(tmp_path, Fault("noise", "worker", at="finished", times=9)) as faults, Worker() as worker:
        assert [worker.run("probe.echo", n=n)["result"]["n"] for n in range(3)] == [0, 1, 2]
        assert faults.fired() == 3


def test_a_worker_tidies_up_when_its_front_end_is_killed(faults, out):
    script = "import sys; from modelbuilder.worker.client import Worker; Worker().run('probe.wait', out=sys.argv[1])"
    with subprocess.Popen([sys.executable, "-c", script, out]) as front_end:
        try:
            wait_until(lambda: list(out.parent.iterdir()))
        finally:
            front_end.kill()
    faults.assert_nothing_left()


def test_a_worker_outlives_the_thread_that_made_it(faults):
    made = []
    thread = threading.Thread(target=lambda: (made.append(Worker()), made[0].start()))
    thread.start()
    thread.join()
    with made[0] as worker:
        pid = worker.pid
        assert worker.run("probe.echo")["result"]["pid"] == pid


def test_the_users_folder_does_not_shadow_our_imports(faults, tmp_path, monkeypatch):
    for name in ("pydantic", "json", "modelbuilder"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit", encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    with Worker() as worker:
        assert worker.run("probe.echo")["ok"]


def test_a_background_worker_gives_way(faults):
    with Worker(background=True) as worker:
        assert psutil.Process(worker.run("probe.echo")["result"]["pid"]).nice() == min(psutil.Process().nice() + 5, 19)


def test_a_faulty_listener_does_not_stop_later_jobs(worker):
    worker.submit("probe.echo", lambda event: 1 / 0)
    assert worker.run("probe.echo")["ok"]
    assert "ZeroDivisionError" in logs.own_log().read_text(encoding="utf-8")


def test_a_message_survives_any_text():
    pipe, message = io.BytesIO(), {"text": "\x1e\n\r\u2028\ud800 日本"}
    MessagePipe(pipe, pipe).send(message)
    pipe.seek(0)
    assert list(MessagePipe(pipe, pipe)) == [message]


def test_old_logs_make_way(tmp_path, monkeypatch):
    monkeypatch.setenv("MODELBUILDER_HOME", str(tmp_path))
    oldest = logs.new_log("worker").rename(tmp_path / "logs" / "20000101-000000-worker-0.log")
    newest = [logs.new_log("worker") for _ in range(logs.KEPT_LOGS)]
    assert set(oldest.parent.iterdir()) == set(newest)


def test_only_old_workspaces_of_dead_processes_are_swept(faults):
    living = Workspace.new().folder("job-1").parent
    dead, recent = (faults.temporary / f"modelbuilder-99999999-{digit * 16}" for digit in "01")
    for folder in (dead, recent):
        folder.mkdir()
    for folder in (living, dead):
        os.utime(folder, (time.time() - 7200,) * 2)
    sweep_workspaces()
    assert set(faults.temporary.iterdir()) == {living, recent}
    for folder in (living, recent):
        Workspace(folder).clear()
