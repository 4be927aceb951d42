"""Finding and downloading encoders, against a mock hub on loopback."""

import hashlib
import json
import shutil
import socket
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import constants

from modelbuilder.jobs import encoders
from modelbuilder.project.settings import Settings
from modelbuilder.trainers.encoder import fetch
from modelbuilder.trainers.encoder.language import ENGLISH_ENCODER
from modelbuilder.worker.job import Cancelled, Job
from modelbuilder.worker.workspace import Workspace
from tests.cli.command import run
from tests.support import found, refused
from tests.text.local_bench import messages


class Hub(BaseHTTPRequestHandler):
    says_why = True

    def do_HEAD(self):
        self.server.requests.append(self.path)
        model, _, rest = self.path[1:].partition("/resolve/")
        content = self.server.files.get(rest.partition("/")[2]) if model == ENGLISH_ENCODER else None
        self.send_response(200 if content else 404)
        if content is None and self.says_why:
            self.send_header("X-Error-Code", "EntryNotFound" if model == ENGLISH_ENCODER else "RepoNotFound")
        self.send_header("X-Repo-Commit", "a" * 40)
        self.send_header("ETag", hashlib.sha256(content or b"").hexdigest())
        self.send_header("Content-Length", len(content or b""))
        self.end_headers()
        return content or b""

    def do_GET(self):
        content = self.do_HEAD()
        if self.path.endswith("model.safetensors"):
            self.server.flowing.wait()
        self.wfile.write(content)

    def log_message(self, *arguments):
        pass


def use_hub(monkeypatch, port):
    """In this process, and in those that it starts."""
    address = f"http://127.0.0.1:{port}"
    monkeypatch.setenv("HF_ENDPOINT", address)
    monkeypatch.setattr(constants, "ENDPOINT", address)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", address + "/{repo_id}/resolve/{revision}/{filename}")


@pytest.fixture
def hub(monkeypatch, tmp_path, tiny_encoder):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.files = {file.name: file.read_bytes() for file in tiny_encoder.iterdir()}
        server.requests, server.flowing, server.cache = [], threading.Event(), tmp_path / "cache"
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
    assert dict(encoders.needed(job, settings(data))) == {"name": ENGLISH_ENCODER, "bytes": size}
    encoders.fetch(job, ENGLISH_ENCODER)
    assert "Downloading" in job.events[0]["activity"]
    assert fetch.require_encoder(ENGLISH_ENCODER).licence() == "mit"
    hub.requests.clear()
    assert encoders.needed(job, settings(data)).name is None
    assert not hub.requests


@pytest.mark.parametrize("training", [{"offline": True}, {"trainers": ["sdca"]}, {"seconds": 5}])
def test_nothing_is_asked_of_the_hub_when_the_encoder_will_not_run(hub, job, data, training):
    assert encoders.needed(job, settings(data, **training)).name is None
    assert not hub.requests


def test_a_download_can_be_cancelled(hub, job, monkeypatch):
    hub.flowing.clear()
    monkeypatch.setattr(job, "stop_requested", lambda: bool(job.events))
    with pytest.raises(Cancelled):
        encoders.fetch(job, ENGLISH_ENCODER)
    assert fetch.find_encoder(ENGLISH_ENCODER) is None


@pytest.mark.parametrize("name", ["nobody/nothing", "./no/such/folder", "x" * 300, "~nobody/model"])
def test_a_wrong_name(hub, job, name):
    with refused("encoder-unavailable") as caught:
        encoders.fetch(job, name)
    assert "no such" in caught[0].message


def test_pickled_weights_are_never_fetched(hub, job):
    hub.files["pytorch_model.bin"] = hub.files.pop("model.safetensors")
    with refused("encoder-unavailable") as caught:
        encoders.fetch(job, ENGLISH_ENCODER)
    assert "no model.safetensors" in caught[0].message
    assert not hub.cache.exists()


@pytest.mark.parametrize("listening", [False, True], ids=["refused", "silent"])
def test_a_hub_that_does_not_answer_is_given_up_on(hub, job, monkeypatch, listening):
    monkeypatch.setattr(fetch, "FIRST_ANSWER_SECONDS", 0.3)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        if listening:
            deaf.listen()
        use_hub(monkeypatch, deaf.getsockname()[1])
        began = time.monotonic()
        with refused("encoder-unavailable") as caught:
            encoders.fetch(job, ENGLISH_ENCODER)
    assert "did not answer" in caught[0].message
    assert time.monotonic() - began < fetch.STALL_SECONDS / 2


@pytest.mark.parametrize("file", ["config.json", "model.safetensors", "tokenizer.json"])
def test_a_broken_cache_says_what_to_delete(hub, job, file):
    encoders.fetch(job, ENGLISH_ENCODER)
    (fetch.find_encoder(ENGLISH_ENCODER).path / file).write_bytes(hub.files[file][:100])
    with refused("encoder-unavailable") as caught:
        fetch.require_encoder(ENGLISH_ENCODER).tokenizer()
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
        fetch.require_encoder(str(config.parent)).load(["text"])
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
