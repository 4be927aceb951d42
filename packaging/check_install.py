"""Use an installed Model Builder as its user would, away from the checkout. For Linux, with xdotool and a display.

    xvfb-run -a .venv/bin/python packaging/check_install.py wheel|git|bundle

`wheel` and `git` are first installed in a new environment; `git` takes the last commit. `bundle` is the one in dist/.
It runs with nothing on the PATH, and must also train with every trainer, outlive a trainer's crash and export.
"""

import argparse
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
import venv
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import launch
import psutil

BUNDLE = launch.ROOT / "dist" / "modelbuilder"
PATIENCE_SECONDS = 180
SMALL_FORECASTER = "amazon/chronos-bolt-tiny"
NOT_A_BERT = "sentence-transformers/all-mpnet-base-v2"  # Only such an encoder is loaded by transformers.


def require(holds: object, complaint: str) -> None:
    if not holds:
        sys.exit(f"FAILED: {complaint}")


def wait_for(found: Callable[[], Any], process: subprocess.Popen[bytes], what: str) -> Any:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (result := found()):
        require(process.poll() is None and time.monotonic() < deadline, f"{what} never appeared")
        time.sleep(0.02)
    return result


class Installed:
    def __init__(self, program: Path, home: Path, path: str) -> None:
        self.program, self.home = program, home
        self.samples = next(program.parents[1].rglob("_resources/samples"))
        kept = {name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "QT_", "XDG_"))}
        self._environment = kept | {"PATH": path, "HOME": str(home), "MODELBUILDER_HOME": str(home / "state")}

    def start(self, *arguments: str | Path) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            [self.program, *arguments], stdout=subprocess.PIPE, cwd=self.home, env=self._environment
        )

    def answer(self, process: subprocess.Popen[bytes]) -> dict[str, Any]:
        answer = json.loads(process.communicate()[0])
        require(answer["ok"] and not process.returncode, f"{process.args!r} gave {answer['diagnostics']}")
        return answer

    def run(self, *arguments: str | Path) -> dict[str, Any]:
        return self.answer(self.start(*arguments, "--json"))

    def train(self, sample: str, label: str, trainers: str, *more: str) -> None:
        """With a fixed plan, so that a slow machine gives the same verdict."""
        project, count = f"{label}.mbproj", str(len(trainers.split(",")))
        options = ("--trainers", trainers, "--max-trials", count, "--time", str(PATIENCE_SECONDS), "--force", *more)
        answer = self.run("train", self.samples / sample, "--label", label, "--out", project, *options)
        done = {trial["trainer"] for trial in answer["trials"] if trial["status"] == "done"}
        require(done == set(trainers.split(",")), f"only {done} trained on {sample}: {answer['diagnostics']}")
        self.run("predict", project, self.samples / sample, "--out", f"{label}.csv", "--force")
        print(f"Trained and predicted {label} with {trainers}: {answer['metric']} {answer['model']['score']:.4g}")

    def forecast(self) -> None:
        """With the smallest pretrained forecaster, which a process of its own has to trace."""
        roles = ("--scenario", "forecasting", "--label", "tubs sold", "--time-column", "week", "--series", "shop")
        plan = ("--trainers", "pretrained", "--forecaster", SMALL_FORECASTER, "--time", str(PATIENCE_SECONDS))
        self.run("train", self.samples / "ice-cream-sales.csv", *roles, *plan, "--out", "tubs.mbproj")
        self.run("forecast", "tubs.mbproj", "--out", "tubs.csv")

    def open_wizard(self, title: str, *arguments: str) -> None:
        started, window = time.monotonic(), self.start(*arguments)
        try:
            search = ["xdotool", "search", "--all", "--onlyvisible", "--pid", str(window.pid), "--name", title]
            wait_for(lambda: subprocess.run(search, capture_output=True).stdout, window, f'the window "{title}"')
            print(f'The window "{title}" opened in {time.monotonic() - started:.1f} s')
            time.sleep(3)  # A page or a chart that fails to load leaves a log.
            require(window.poll() is None, "the window closed by itself")
        finally:
            window.terminate()
            window.wait()
        for log in self.home.rglob("*.log"):
            text = log.read_text(encoding="utf-8", errors="replace")
            require('  File "' not in text, f"a fault was logged: {text}")

    def outlive_a_crash(self) -> None:
        options = ("--label", "sex", "--trainers", "boosting,network", "--time", "30", "--out", "crash.mbproj")
        training = self.start("train", self.samples / "penguins.csv", *options, "--json")

        def busy_trainer() -> psutil.Process | None:
            """One that has mapped the run's arrays is in a trial."""
            for child in psutil.Process(training.pid).children(recursive=True):
                with suppress(psutil.Error):
                    if "network" in child.cmdline() and any(m.path.endswith(".npy") for m in child.memory_maps()):
                        return child
            return None

        wait_for(busy_trainer, training, "a trial").send_signal(signal.SIGSEGV)
        answer = self.answer(training)
        require("trainer-crashed" in [each["code"] for each in answer["diagnostics"]], "the crash went unreported")
        print("Outlived a trainer's crash")


def install_with_pip(source: str, folder: Path) -> Path:
    if source == "wheel":  # From the source archive, so that both are checked.
        subprocess.run(
            [sys.executable, "-m", "build", "--outdir", folder, launch.ROOT], check=True, capture_output=True
        )
    wanted = next(folder.glob("*.whl")) if source == "wheel" else f"git+{launch.ROOT.as_uri()}"
    venv.create(folder / "environment", with_pip=True)
    programs = folder / "environment" / "bin"
    pins = ["--constraint", str(launch.PINS)] if source == "wheel" else []
    subprocess.run([programs / "pip", "install", "--quiet", "--no-compile", *pins, wanted], check=True, cwd=folder)
    return programs / "modelbuilder"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("source", choices=["wheel", "git", "bundle"])
    source = parser.parse_args().source
    with tempfile.TemporaryDirectory(prefix="Model Builder é ") as name:
        folder = Path(name)
        if source == "bundle":
            app = Installed(BUNDLE / "modelbuilder", folder, path=str(folder))
        else:
            app = Installed(install_with_pip(source, folder), folder, path=os.defpath)
        app.open_wizard("Model Builder")
        app.train("penguins.csv", "species", "sdca,boosting,network,kernel")
        app.run("report", "species.mbproj", "--out", "report.html")
        for export in ("onnx", "python", "service"):
            app.run("export", "species.mbproj", "--format", export, "--out", export)
        app.open_wizard("species", "species.mbproj")
        if source == "bundle":
            app.train("support-messages.csv", "topic", "sdca,network,encoder")
            app.run("export", "topic.mbproj", "--format", "onnx", "--out", "text")
            app.train("support-messages.csv", "topic", "encoder", "--encoder", NOT_A_BERT)
            app.forecast()
            app.outlive_a_crash()
    print(f"The {source} install works.")


if __name__ == "__main__":
    main()
