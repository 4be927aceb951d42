import asyncio
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import pytest

import modelbuilder
from modelbuilder.api.options import settings_from
from modelbuilder.engine.cluster import connecting, fingerprint, relay, roster
from modelbuilder.engine.cluster.remote_pool import RemotePool
from modelbuilder.engine.executor import RunNeeds
from modelbuilder.engine.pool import TrainerPool
from modelbuilder.worker.client import Worker
from modelbuilder.worker.job import Job
from modelbuilder.worker.workspace import Workspace
from tests.cli import command
from tests.cluster.machines import Cluster, wait_for
from tests.contract.samples import write_sample
from tests.support import found, refused
from tests.tiny_encoder import tiny_encoder

dask, distributed = pytest.importorskip("dask"), pytest.importorskip("distributed")
pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the tests use POSIX signals")


@pytest.fixture(scope="module")
def shared_cluster(tmp_path_factory):
    with closing(Cluster(tmp_path_factory.mktemp("cluster"), tmp_path_factory.getbasetemp())) as cluster:
        yield cluster


@pytest.fixture
def cluster(shared_cluster):
    shared_cluster.have_workers("ann", "bob")
    yield shared_cluster
    wait_for(lambda: not shared_cluster.run_folders() and not shared_cluster.children(), seconds=5)


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    """The app's worker process, with its temporary files where no Dask worker can read them."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tempfile, "tempdir", str(tmp_path_factory.mktemp("app")))
        with Worker() as worker:
            worker.start()
            yield worker


@pytest.fixture
def train(app, tmp_path):
    def run(address, scenario="regression", on_event=None, **options):
        sample, project = write_sample(scenario, tmp_path), tmp_path / f"{os.urandom(4).hex()}.mbproj"
        settings = settings_from({"scenario": scenario, "time": 100} | sample.options | options, sample.data)
        args = {"project": project, "settings": settings, "started_at": time.time(), "cluster": address}
        final = app.run("training.train_new", on_event, **args)
        assert final["ok"] or on_event, final["diagnostics"]
        return final | final["result"].get("run", {}) | {"project": project}

    return run


@pytest.fixture
def connect(tmp_path):
    def connect_to(address):
        job = Job(1, lambda event: None, Workspace(tmp_path / "workspace"))
        with closing(TrainerPool()) as pool, connecting.cluster_executor(job, address, pool):
            return job.diagnostics

    return connect_to


@contextmanager
def planted(cluster, faults):
    """Have the trainers of the named workers meet these faults, as `tests/faults/site` reads them."""
    for name, plan in faults.items():
        (folder := cluster.folder / name / "faults").mkdir()
        (folder / "plan.json").write_text(json.dumps([{"after": 0, "times": 1} | each for each in plan]))
    try:
        yield
    finally:
        for name in faults:
            shutil.rmtree(cluster.folder / name / "faults")


def results(run):
    return sorted((each["trainer"], each["name"], each["loss"]) for each in run["trials"] if each["status"] == "done")


def codes(run):
    return [each["code"] for each in run["diagnostics"]]


def test_a_fixed_plan_gives_the_same_models_as_here_and_the_project_does_not_keep_the_address(cluster, train):
    plan, holders = {"trainers": "boosting", "max_trials": 2}, set()

    def watch(event):
        holders.update(folder for folder in cluster.run_folders() if (folder / "arrays").exists())

    there, here = train(cluster.address, on_event=watch, **plan), train(None, **plan)
    assert len(results(there)) == 2 and results(there) == results(here)
    assert holders
    assert "2 workers, with 2 cores" in found(there["diagnostics"], "cluster-in-use").message
    assert cluster.address.removeprefix("tcp://").encode() not in there["project"].read_bytes()
    assert "relay_call" not in cluster.log("ann")


def test_a_crash_costs_one_trial_a_missing_library_one_worker_and_stop_keeps_the_models(cluster, train, app):
    broken = {"where": "boosting", "kind": "missing-library", "at": "import", "times": 9}
    crash = {"where": "boosting", "kind": "segfault", "at": "fit"}

    def stop_after_a_model(event):
        if event["type"] == "run" and event["run"]["models"]:
            app.stop(event["job"], kill_after=None)

    with planted(cluster, {"ann": [broken], "bob": [crash]}):
        run = train(cluster.address, on_event=stop_after_a_model, trainers="boosting")
    assert run["status"] == "stopped" and [each["status"] for each in run["trials"]][:2] == ["failed", "done"]
    assert "touched memory" in found(run["diagnostics"], "trainer-crashed").message
    assert '"ann"' in found(run["diagnostics"], "cluster-trainer-unavailable").message


def test_a_crash_in_loading_on_a_worker_is_not_held_against_the_trainer(cluster, train):
    crash = [{"where": "statistical", "kind": "segfault", "at": "import", "times": 9}]
    with planted(cluster, {"ann": crash, "bob": crash}):
        run = train(cluster.address, "forecasting", trainers="statistical", max_trials=1)
    assert [each["status"] for each in run["trials"]] == ["done"]
    assert codes(run).count("cluster-trainer-unavailable") == 2


def test_a_pretrained_model_travels_without_the_files_beside_it(cluster, train, tmp_path):
    folder, sent, devices = tiny_encoder(tmp_path / "tiny model"), set(), set()
    (folder / "private.json").write_text("{}")

    def watch(event):
        sent.update(path.name for each in cluster.run_folders() for path in each.glob("models/*/*/*"))
        devices.add(event.get("device"))

    options = {"trainers": "encoder", "encoder": str(folder), "max_trials": 1}
    run = train(cluster.address, "text-classification", watch, **options)
    assert [(each["status"], each["info"]["encoder"]) for each in run["trials"]] == [("done", "tiny model")]
    assert sent == {"config.json", "model.safetensors", "README.md", "tokenizer.json"}
    assert run["trials"][0]["info"]["device"] in devices  # Only the trial's progress tells of it.


def test_pictures_stay_here_and_the_run_says_so(cluster, train):
    run = train(cluster.address, "image-classification", trainers="outlines", max_trials=1)
    assert results(run) and "cluster-in-use" not in codes(run)
    assert '"outlines"' in found(run["diagnostics"], "cluster-not-used").message


def test_workers_delete_the_data_of_an_app_that_died(cluster, train, app):
    def kill_the_app(event):
        if event["type"] == "trial-progress" and not held:
            held.extend(each for each in cluster.run_folders() if (each / "arrays").exists())
            os.kill(app.pid, signal.SIGKILL)

    held, lease = [], "import modelbuilder.engine.cluster.relay as relay; relay.LEASE_SECONDS = {}"
    with distributed.Client(cluster.address, set_as_default=False) as client:
        run = train(cluster.address, "forecasting", kill_the_app, trainers="naive,statistical")
        assert "worker-crashed" in codes(run) and held and held[0].exists()
        client.run(exec, lease.format(0), {})
        try:
            wait_for(lambda: not cluster.run_folders(), seconds=10)
        finally:
            client.run(exec, lease.format(30), {})


def test_a_lost_worker_costs_its_trial_and_the_last_one_leaves_the_run_to_this_computer(cluster, train):
    def kill_whichever_hangs():
        for name in ("ann", "bob"):
            wait_for(lambda name=name: list((cluster.folder / name / "faults").glob("fired-*")))
            cluster.kill(name)

    hang = [{"where": "statistical", "kind": "hang", "at": "fit"}]
    with planted(cluster, {"ann": hang, "bob": hang}), ThreadPoolExecutor() as beside:
        killing = beside.submit(kill_whichever_hangs)
        run = train(cluster.address, "forecasting", trainers="statistical", max_trials=1)
        killing.result()
    assert [each["status"] for each in run["trials"]] == ["failed", "failed", "done"]
    assert len({json.dumps(each["settings"]) for each in run["trials"]}) == 1
    found(run["diagnostics"], "cluster-worker-lost")
    said = " ".join(each["message"] for each in run["diagnostics"])
    assert '"ann"' in said and '"bob"' in said and "this computer's cores" in said


def test_a_worker_may_join_late_and_one_whose_station_hangs_is_lost(shared_cluster, tmp_path, monkeypatch):
    def polled(condition):
        wait_for(lambda: not executor.poll(0) and condition())

    monkeypatch.setattr(roster, "LOOK_SECONDS", 0.1)
    shared_cluster.have_workers("ann")
    job = Job(1, lambda event: None, Workspace(tmp_path / "workspace"))
    with closing(TrainerPool()) as here, connecting.cluster_executor(job, shared_cluster.address, here) as executor:
        executor.begin(RunNeeds(tmp_path, {"boosting": {}}, cores_here=1, most_cores=None))
        cores = executor.cores(1)
        shared_cluster.have_workers("cat")
        polled(lambda: executor.cores(1) == cores + 1)
        assert "joined" in found(job.diagnostics[-1:], "cluster-in-use").message
        (station,) = wait_for(lambda: shared_cluster.children("cat"))
        polled(lambda: all(worker.pool.free_memory("boosting") for worker in executor._workers))  # All have reported.
        monkeypatch.setattr(roster, "SILENT_SECONDS", 1)
        time.sleep(0.6)  # The call that is waiting has the old patience.
        station.suspend()
        polled(lambda: any('"cat"' in each.message for each in job.diagnostics if each.code == "cluster-worker-lost"))
    wait_for(lambda: not shared_cluster.run_folders() and not shared_cluster.children(), seconds=5)
    shared_cluster.kill("cat")


def test_a_worker_with_the_same_version_but_other_code_is_refused(shared_cluster, connect, monkeypatch):
    shared_cluster.have_workers("ann")
    monkeypatch.setattr(fingerprint, "PACKAGE", fingerprint.PACKAGE / "engine")
    with refused("cluster-version") as caught:
        connect(shared_cluster.address)
    assert "its code differs" in caught[0].message


def test_a_transfer_renews_the_lease_though_no_news_is_asked_for_meanwhile(monkeypatch):
    async def transfer():
        await relay.relay_call("run", "open")
        relay._stations["run"].asked_at -= relay.LEASE_SECONDS
        answers = [await relay.relay_call("run", "append", "a", b"")]
        await asyncio.sleep(0.2)
        return [*answers, await relay.relay_call("run", "append", "a", b"")]

    monkeypatch.setattr(relay, "_LEASE_CHECK_SECONDS", 0.02)
    assert asyncio.run(transfer()) == [b"", b""]


def test_an_empty_file_travels_too(tmp_path):
    calls, empty = [], tmp_path / "empty"
    empty.touch()
    with closing(
        RemotePool(lambda *call: calls.append(call) or time.sleep(0.01) or b"[]", tmp_path, threading.Event())
    ) as pool:
        pool.supply("boosting", {"empty": empty}, {})
        wait_for(lambda: ("append", "arrays/empty", b"") in calls, seconds=5)


def test_tls_no_workers_and_other_versions(tmp_path, connect, monkeypatch):
    if not shutil.which("openssl"):
        pytest.skip("openssl is absent")
    with tempfile.TemporaryDirectory() as keys:
        key, certificate = f"{keys}/key.pem", f"{keys}/cert.pem"
        request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=test -days 1"
        subprocess.run([*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
        tls = {"DASK_DISTRIBUTED__COMM__TLS__CA_FILE": certificate}
        for role in ("SCHEDULER", "WORKER", "CLIENT"):
            tls[f"DASK_DISTRIBUTED__COMM__TLS__{role}__KEY"] = key
            tls[f"DASK_DISTRIBUTED__COMM__TLS__{role}__CERT"] = certificate
        (old := tmp_path / "old" / "modelbuilder").mkdir(parents=True)
        (old / "__init__.py").write_text('__version__ = "0.0.1"')
        (folder := tmp_path / "cluster").mkdir()
        with closing(Cluster(folder, tmp_path / "data", "tls", tls)) as cluster:
            with refused("cluster-unreachable") as caught:
                connect(cluster.address)
            assert "No secure connection" in caught[0].message
            client = {"key": key, "cert": certificate}
            with dask.config.set({"distributed.comm.tls.ca-file": certificate, "distributed.comm.tls.client": client}):
                with refused("cluster-empty"):
                    connect(cluster.address)
                cluster.have_workers("old", first_on_path=old.parent)
                with refused("cluster-version") as caught:
                    connect(cluster.address)
            assert caught[0].severity == "error" and "version 0.0.1" in caught[0].message
            cluster.have_workers("new")
            for name, value in tls.items():
                monkeypatch.setenv(name, value)
            sample = write_sample("forecasting", tmp_path / "data")
            plan = {"trainers": "naive", "max_trials": 1, "scenario": "forecasting", **sample.options}
            project = modelbuilder.train(sample.data, cluster=cluster.address, **plan)
    assert found(project.diagnostics, "cluster-version").severity == "warning"
    assert "1 worker, with 1 core" in found(project.diagnostics, "cluster-in-use").message


def test_a_missing_scheduler_is_refused_and_not_waited_for(connect, monkeypatch):
    monkeypatch.setattr(connecting, "CONNECT_SECONDS", 0.2)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        with refused("cluster-unreachable") as caught:
            connect(address)
    assert f'No Dask scheduler answered at "{address}"' in caught[0].message


def test_the_command_refuses_what_is_no_address_and_makes_no_project(tmp_path):
    data, out = command.write_table(tmp_path / "homes.csv", command.homes()), tmp_path / "homes.mbproj"
    answer = command.run("train", data, "--label", "price", "--out", out, "--cluster", "my cluster", status=1)
    assert "is not the address" in found(answer["diagnostics"], "cluster-unreachable").message
    assert not out.exists()


def test_without_dask_the_message_says_how_to_get_it(connect, shared_cluster, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with refused("cluster-needs-dask") as caught:
        connect(shared_cluster.address)
    assert "pip install" in caught[0].help
