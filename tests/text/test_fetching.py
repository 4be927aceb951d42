"""Finding and downloading encoders, against a mock hub on loopback."""

import hashlib
import json
import os
import shutil
import socket
import socketserver
import threading
import time
from contextlib import contextmanager, nullcontext, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import psutil
import pytest
from huggingface_hub import close_session, constants, hf_hub_download
from safetensors.numpy import load_file, save, save_file

from modelbuilder.jobs import downloads
from modelbuilder.project.settings import Settings
from modelbuilder.trainers.encoder import folder
from modelbuilder.trainers.encoder.folder import EncoderFolder
from modelbuilder.trainers.encoder.language import ENGLISH_ENCODER, REVISIONS
from modelbuilder.trainers.hub import download
from modelbuilder.worker.client import Worker
from modelbuilder.worker.job import Cancelled, Job
from modelbuilder.worker.workspace import Workspace
from tests.cli.command import run
from tests.faults.inject import wait_until
from tests.support import found, refused
from tests.text.local_bench import messages


class Hub(BaseHTTPRequestHandler):
    says_why = True

    def do_HEAD(self):
        self.server.requests.append(self.path)
        model, _, rest = self.path[1:].partition("/resolve/")
        revision, _, file = rest.partition("/")
        known = model == self.server.model and (revision == "main" or self.server.has_history)
        content = self.server.files.get(file) if known else None
        self.send_response(429 if self.command in self.server.limited else 200 if content else 404)
        if content is None and self.says_why:
            self.send_header("X-Error-Code", "EntryNotFound" if known else "RevisionNotFound")
        self.send_header("X-Repo-Commit", self.server.latest if revision == "main" else revision)
        self.send_header("ETag", hashlib.sha256(content or b"").hexdigest())
        self.send_header("Content-Length", len(content or b""))
        self.end_headers()
        return content or b""

    def do_GET(self):
        content = self.do_HEAD()
        if self.path.endswith("model.safetensors"):
            self.server.flowing.wait()
        with suppress(ConnectionError):  # A client may walk away.
            for start in range(0, len(content), 20_000):
                self.wfile.write(content[start : start + 20_000])
                time.sleep(self.server.pause)

    def log_message(self, *arguments):
        pass


def use_hub(monkeypatch, port):
    """In this process, and in those that it starts."""
    address = f"http://127.0.0.1:{port}"
    monkeypatch.setenv("HF_ENDPOINT", address)
    monkeypatch.setattr(constants, "ENDPOINT", address)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", address + "/{repo_id}/resolve/{revision}/{filename}")


@contextmanager
def serving(monkeypatch, tmp_path, model, files):
    """Run a hub that has one model, with the files of a folder."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.model, server.files = model, {file.name: file.read_bytes() for file in files.iterdir()}
        server.requests, server.flowing, server.cache = [], threading.Event(), tmp_path / "cache"
        server.latest, server.has_history, server.limited, server.pause = "a" * 40, True, (), 0
        server.flowing.set()
        use_hub(monkeypatch, server.server_port)
        for name, value in {"HF_HUB_CACHE": str(server.cache), "HF_HUB_OFFLINE": False}.items():
            monkeypatch.setattr(constants, name, value)
            monkeypatch.setenv(name, str(value))
        monkeypatch.setenv("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1")
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.flowing.set()
        server.shutdown()


@pytest.fixture
def hub(monkeypatch, tmp_path, tiny_encoder):
    with serving(monkeypatch, tmp_path, ENGLISH_ENCODER, tiny_encoder) as server:
        yield server


@pytest.fixture
def job(tmp_path):
    events = []
    job = Job(1, events.append, Workspace(tmp_path / "workspace"))
    job.events = events
    return job


@pytest.fixture
def data(tmp_path):
    rows = zip(*messages().values(), strict=True)
    path = tmp_path / "messages.csv"
    path.write_text("message,topic\n" + "".join(f"{text},{topic}\n" for text, topic in rows), encoding="utf-8")
    return path


def settings(data, **training):
    return Settings(
        source={"path": str(data)}, roles={"label": "topic"}, scenario="text-classification", training=training
    )


@pytest.mark.parametrize("says_why", [True, False], ids=["hub", "mirror with bare 404s"])
def test_the_window_learns_the_size_and_downloads_once(hub, job, data, monkeypatch, says_why):
    monkeypatch.setattr(Hub, "says_why", says_why)
    size = sum(map(len, hub.files.values()))
    needed = downloads.needed(job, settings(data))
    assert (needed.trainer, needed.name, needed.bytes) == ("encoder", ENGLISH_ENCODER, size)
    downloads.fetch(job, "encoder", ENGLISH_ENCODER)
    assert "Downloading" in job.events[0]["activity"]
    assert EncoderFolder.require(ENGLISH_ENCODER).licence() == "mit"
    hub.requests.clear()
    assert downloads.needed(job, settings(data)).name is None
    assert not hub.requests


@pytest.mark.parametrize("training", [{"offline": True}, {"trainers": ["sdca"]}, {"seconds": 5}])
def test_nothing_is_asked_of_the_hub_when_the_encoder_will_not_run(hub, job, data, training):
    assert downloads.needed(job, settings(data, **training)).name is None
    assert not hub.requests


def test_a_download_can_be_cancelled(hub, job, monkeypatch):
    hub.flowing.clear()
    monkeypatch.setattr(job, "stop_requested", lambda: is_fetching_weights(hub))
    with pytest.raises(Cancelled):
        downloads.fetch(job, "encoder", ENGLISH_ENCODER)
    assert list(hub.cache.iterdir()) == []


def is_fetching_weights(hub):
    return sum(path.endswith("model.safetensors") for path in hub.requests) == 3  # Its size twice, and then its bytes.


def test_a_download_whose_process_is_killed_leaves_nothing(hub):
    hub.flowing.clear()
    with Worker() as worker:
        worker.submit("downloads.fetch", trainer="encoder", name=ENGLISH_ENCODER)
        assert wait_until(lambda: is_fetching_weights(hub)) and list(hub.cache.iterdir())
        psutil.Process(worker.pid).kill()
    worker.join()
    assert list(hub.cache.iterdir()) == []


def test_a_slow_link_is_not_taken_for_dead(hub, job, monkeypatch):
    hub.files["model.safetensors"] += bytes(1_000_000)
    hub.pause = 0.05  # The weights take longer than a stall, and are much smaller than the client's own chunk.
    monkeypatch.setattr(download, "STALL_SECONDS", 2.5)
    download.Download(EncoderFolder, ENGLISH_ENCODER, job).run()
    weights = EncoderFolder.find(ENGLISH_ENCODER).path / "model.safetensors"
    assert weights.read_bytes() == hub.files["model.safetensors"]


@pytest.mark.parametrize("method", ["HEAD", "GET"])
def test_the_hubs_rate_limit_is_named(hub, job, monkeypatch, method):
    hub.limited = [method]
    monkeypatch.setattr(download, "STALL_SECONDS", 2.5)
    with refused("encoder-unavailable") as caught:
        downloads.fetch(job, "encoder", ENGLISH_ENCODER)
    assert "too many requests" in caught[0].message and "Wait" in caught[0].help


class Socks5(socketserver.StreamRequestHandler):
    """Answers the handshake, and hands the connection to the mock hub."""

    rbufsize = 0

    def handle(self):
        self.rfile.read(self.rfile.read(2)[1])
        self.wfile.write(b"\5\0")
        self.rfile.read(10)
        self.wfile.write(b"\5\0\0\1" + bytes(6))
        self.server.used = True
        Hub(self.request, self.client_address, self.server.hub)


@pytest.fixture
def use_proxy(monkeypatch):
    def use(address):
        for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
            monkeypatch.delenv(name)
        monkeypatch.setenv("all_proxy", address)
        close_session()  # The client reads its proxies once.

    yield use
    close_session()


def test_a_socks_proxy_works(hub, job, use_proxy):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Socks5) as proxy:
        proxy.hub, proxy.used = hub, False
        threading.Thread(target=proxy.serve_forever, args=[0.01], daemon=True).start()
        use_proxy(f"socks5://127.0.0.1:{proxy.server_address[1]}")
        downloads.fetch(job, "encoder", ENGLISH_ENCODER)
        proxy.shutdown()
    assert proxy.used and EncoderFolder.find(ENGLISH_ENCODER)


@pytest.mark.parametrize("kind", ["socks5", "socks4", "socks", "http"])
def test_a_proxy_that_fails_is_named_without_its_password(hub, job, use_proxy, kind):
    with socket.socket() as deaf, refused("encoder-unavailable") as caught:
        deaf.bind(("127.0.0.1", 0))
        use_proxy(f"{kind}://me:secret@127.0.0.1:{deaf.getsockname()[1]}")
        downloads.fetch(job, "encoder", ENGLISH_ENCODER)
    assert "through the proxy" in caught[0].message and "ALL_PROXY" in caught[0].help
    assert "secret" not in caught[0].model_dump_json()


@pytest.mark.parametrize("has_history", [True, False], ids=["pinned", "mirror of the latest commit"])
def test_a_cached_encoder_outlives_a_new_commit(hub, job, has_history):
    hub.has_history = has_history
    downloads.fetch(job, "encoder", ENGLISH_ENCODER)
    hub.latest = "b" * 40
    hf_hub_download(ENGLISH_ENCODER, "config.json")  # As any other program may.
    hub.requests.clear()
    assert EncoderFolder.require(ENGLISH_ENCODER).path.name == (REVISIONS[ENGLISH_ENCODER] if has_history else "a" * 40)
    assert not hub.requests


@pytest.mark.parametrize(("family", "fits"), [("bert", True), ("electra", False)])
def test_half_precision_counts_as_a_model_will_hold_it(hub, job, tmp_path, tiny_encoder, monkeypatch, family, fits):
    halves = {name: each.astype(np.float16) for name, each in load_file(tiny_encoder / "model.safetensors").items()}
    config = json.loads(hub.files["config.json"]) | {"model_type": family}
    copy = shutil.copytree(tiny_encoder, tmp_path / "copy")
    save_file(halves, copy / "model.safetensors")
    (copy / "config.json").write_text(json.dumps(config), encoding="utf-8")
    hub.files |= {"model.safetensors": save(halves), "config.json": json.dumps(config | {"dtype": "float16"}).encode()}
    monkeypatch.setattr(folder, "MAX_WEIGHT_BYTES", 1.5 * len(save(halves)))
    for name in (str(copy), ENGLISH_ENCODER):
        with nullcontext() if fits else refused("encoder-unavailable") as caught:
            downloads.fetch(job, "encoder", name)
        assert fits or "would take" in caught[0].message
    assert is_fetching_weights(hub) == fits


@pytest.mark.parametrize("name", ["nobody/nothing", "./no/such/folder", "x" * 300, "~nobody/model"])
def test_a_wrong_name(hub, job, name):
    with refused("encoder-unavailable") as caught:
        downloads.fetch(job, "encoder", name)
    assert "no such" in caught[0].message


def test_pickled_weights_are_never_fetched(hub, job):
    hub.files["pytorch_model.bin"] = hub.files.pop("model.safetensors")
    with refused("encoder-unavailable") as caught:
        downloads.fetch(job, "encoder", ENGLISH_ENCODER)
    assert "no model.safetensors" in caught[0].message
    assert not hub.cache.exists()


@pytest.mark.parametrize("listening", [False, True], ids=["refused", "silent"])
def test_a_hub_that_does_not_answer_is_given_up_on(hub, job, monkeypatch, listening):
    monkeypatch.setattr(download, "FIRST_ANSWER_SECONDS", 0.3)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        if listening:
            deaf.listen()
        use_hub(monkeypatch, deaf.getsockname()[1])
        began = time.monotonic()
        with refused("encoder-unavailable") as caught:
            downloads.fetch(job, "encoder", ENGLISH_ENCODER)
    assert "did not answer" in caught[0].message
    assert time.monotonic() - began < download.STALL_SECONDS / 2


@pytest.mark.parametrize("file", ["config.json", "model.safetensors", "tokenizer.json"])
def test_a_broken_cache_says_what_to_delete(hub, job, file):
    downloads.fetch(job, "encoder", ENGLISH_ENCODER)
    (EncoderFolder.find(ENGLISH_ENCODER).path / file).write_bytes(hub.files[file][:100])
    with refused("encoder-unavailable") as caught:
        EncoderFolder.require(ENGLISH_ENCODER).tokenizer()
    assert f"{file} is damaged" in caught[0].message
    assert str(hub.cache) in caught[0].help


@pytest.mark.parametrize(
    ("change", "reason"),
    [({"auto_map": {"AutoModel": "own.Model"}}, "code of its own"), ({"num_hidden_layers": 9}, "not those that")],
)
def test_a_folder_that_cannot_be_used(tmp_path, tiny_encoder, change, reason):
    config = shutil.copytree(tiny_encoder, tmp_path / "copy") / "config.json"
    config.write_text(json.dumps(json.loads(config.read_bytes()) | change), encoding="utf-8")
    with refused("encoder-unavailable") as caught:
        EncoderFolder.require(str(config.parent)).load(["text"])
    assert reason in caught[0].message


def test_offline_the_run_goes_on_without_it(hub, data, tmp_path):
    options = ["--trainers", "sdca,encoder", "--max-trials", 1, "--offline", "--out", tmp_path / "p.mbproj"]
    answer = run("train", data, "--label", "topic", *options)
    assert found(answer["diagnostics"], "encoder-unavailable").severity == "warning"
    assert {trial["trainer"] for trial in answer["trials"]} == {"sdca"}
    assert not hub.requests


def test_a_project_needs_neither_the_hub_nor_the_cache(hub, data, tmp_path):
    project, out = tmp_path / "p.mbproj", tmp_path / "out.csv"
    answer = run("train", data, "--label", "topic", "--trainers", "encoder", "--max-trials", 2, "--out", project)
    assert ENGLISH_ENCODER in found(answer["diagnostics"], "encoder-download").message
    assert [trial["status"] for trial in answer["trials"]] == ["done", "done"]
    shutil.rmtree(hub.cache)
    hub.requests.clear()
    run("predict", project, data, "--out", out)
    rows = [line.split(",") for line in out.read_text(encoding="utf-8").splitlines()[1:]]
    assert sum(row[1] == row[2] for row in rows) > 0.9 * len(rows)
    assert not hub.requests
