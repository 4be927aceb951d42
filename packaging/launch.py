"""Set Model Builder up in `.venv`, if that has not been done, and start it. Needs only Python itself.

python packaging/launch.py [PROJECT]             open the wizard
python packaging/launch.py COMMAND ...           run the command line
python packaging/launch.py --test [OPTION ...]   run the tests, with pytest's options
python packaging/launch.py --setup [GROUP ...]   only install, with these dependency groups of pyproject.toml
"""

import sys

if sys.version_info < (3, 11):  # noqa: UP036
    sys.exit("Model Builder needs Python 3.11 or later: https://www.python.org/downloads/")

import ctypes
import hashlib
import json
import os
import shlex
import shutil
import signal
import subprocess
import tomllib
from pathlib import Path
from typing import NoReturn

ROOT = Path(__file__).resolve().parents[1]
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
PINS = ROOT / "packaging" / "pins.txt"
INSTALLED = ENVIRONMENT / "modelbuilder-installed.json"
CPU_TORCH_INDEX = "https://download.pytorch.org/whl/cpu"

# What the wheels expect a Linux system to have, and the Debian package of each.
TRAINING_LIBRARIES = {"libgomp.so.1": "libgomp1"}
QT_LIBRARIES = {
    "libEGL.so.1": "libegl1",
    "libGL.so.1": "libgl1",
    "libX11-xcb.so.1": "libx11-xcb1",
    "libbrotlidec.so.1": "libbrotli1",
    "libdbus-1.so.3": "libdbus-1-3",
    "libfontconfig.so.1": "libfontconfig1",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-image.so.0": "libxcb-image0",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-randr.so.0": "libxcb-randr0",
    "libxcb-render-util.so.0": "libxcb-render-util0",
    "libxcb-shape.so.0": "libxcb-shape0",
    "libxcb-sync.so.1": "libxcb-sync1",
    "libxcb-util.so.1": "libxcb-util1",
    "libxcb-xfixes.so.0": "libxcb-xfixes0",
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
}


def say(text: str) -> None:
    """On stderr, like all that installers print: stdout belongs to the command, and may be JSON."""
    print(text, file=sys.stderr, flush=True)


def succeeds(*command: str | Path, quietly: bool = False) -> bool:
    output = subprocess.DEVNULL if quietly else sys.stderr
    try:
        return subprocess.run(command, stdout=output, stderr=output, cwd=ROOT).returncode == 0
    except OSError:
        return False


def pip_install(*arguments: str | Path, quietly: bool = False) -> bool:
    options = ("--disable-pip-version-check", "--prefer-binary", "--no-compile", "--constraint", PINS)
    return succeeds(PYTHON, "-m", "pip", "install", *options, *arguments, quietly=quietly)


def make_environment() -> None:
    if succeeds(PYTHON, "-m", "pip", "--version", quietly=True):
        return
    say(f"Making a Python environment in {ENVIRONMENT}")
    options = [] if succeeds(PYTHON, "--version", quietly=True) else ["--clear"]  # Its Python may have been removed.
    if not succeeds(sys.executable, "-m", "venv", *options, ENVIRONMENT):
        sys.exit('The environment could not be made. On Debian or Ubuntu, run "sudo apt install python3-venv" first.')


def prefer_small_torch() -> None:
    """PyPI's torch for Linux brings gigabytes of CUDA, of no use without an NVIDIA card. If this fails, it will do."""
    if sys.platform != "linux" or shutil.which("nvidia-smi"):
        return
    if succeeds(PYTHON, "-m", "pip", "show", "torch", quietly=True):
        return
    pin = next(line for line in PINS.read_text(encoding="utf-8").splitlines() if line.startswith("torch=="))
    say("Installing PyTorch for the CPU")
    wanted = ("--no-deps", f"{pin}+cpu")
    if not pip_install(*wanted, quietly=True):  # Where pip has been told of a mirror, it may have that build.
        pip_install("--index-url", CPU_TORCH_INDEX, "--retries", "1", *wanted)


def install(groups: list[str]) -> None:
    """Install the app and these dependency groups, unless that was done from the same pins in the same place."""
    description = (ROOT / "pyproject.toml").read_bytes()
    known = tomllib.loads(description.decode())["dependency-groups"]
    if unknown := set(groups) - set(known):
        sys.exit(f"There is no dependency group {', '.join(sorted(unknown))}. Choose from: {', '.join(known)}.")
    recipe = hashlib.sha256(description + PINS.read_bytes() + os.fsencode(ROOT)).hexdigest()
    try:
        done = json.loads(INSTALLED.read_bytes())[recipe] if PYTHON.exists() else []
    except (OSError, ValueError, KeyError):
        done = []
    missing = [part for part in ("app", *groups) if part not in done]
    if not missing:
        return

    make_environment()
    say("Installing what Model Builder needs. The first time, this takes a few minutes.")
    prefer_small_torch()
    app = ["--editable", str(ROOT)] if "app" in missing else []
    if not pip_install(*app, *(requirement for group in missing for requirement in known.get(group, ()))):
        sys.exit("The installation failed: pip's reason is above. Check the network and the disk, then run this again.")
    # Compiled now, modules and kernels will not delay the first model. pip would use one core, and do their tests too.
    succeeds(
        PYTHON, "-m", "compileall", "-j0", "-x", r"[/\\]tests[/\\]", ENVIRONMENT.name, "modelbuilder", quietly=True
    )
    if app:
        succeeds(PYTHON, "-c", "from modelbuilder.trainers.sdca.backend import warm_up; warm_up()", quietly=True)
    INSTALLED.write_text(json.dumps({recipe: done + missing}), encoding="utf-8")


def loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def install_commands(libraries: dict[str, str]) -> list[list[str]]:
    """How this system installs them, if that is known."""
    sudo = ["sudo"] if os.geteuid() else []
    if shutil.which("apt-get"):
        packages = ["--no-install-recommends", *libraries.values()]
        return [[*sudo, "apt-get", "update"], [*sudo, "apt-get", "install", "-y", *packages]]
    manager = next(filter(shutil.which, ("dnf", "zypper")), None)
    return [[*sudo, manager, "install", "-y", *(f"{name}()(64bit)" for name in libraries)]] if manager else []


def agreed(question: str) -> bool:
    if os.environ.get("CI", "").lower() == "true":
        return True
    if not (sys.stdin and sys.stdin.isatty()):
        return False
    print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def offer_system_libraries(libraries: dict[str, str]) -> None:
    """Name those that are missing, and offer them. Without them the app still starts, and says what it cannot do."""
    missing = {name: package for name, package in libraries.items() if sys.platform == "linux" and not loads(name)}
    if not missing:
        return
    say(f"These system libraries are missing: {', '.join(missing)}")
    commands = install_commands(missing)
    if not commands:
        say("Install them with your system's package manager.")
        return
    say(f"This installs them: {' && '.join(map(shlex.join, commands))}")
    if agreed("Run it now?"):
        outcomes = [succeeds(*command) for command in commands]  # One stale package source need not stop the rest.
        if not outcomes[-1]:
            say("They could not be installed.")


def become(module: str, arguments: list[str]) -> NoReturn:
    command = [str(PYTHON), "-P", "-m", module, *arguments]
    if sys.platform != "win32":
        os.execv(PYTHON, command)
    signal.signal(signal.SIGINT, lambda number, frame: None)  # The child gets Ctrl-C too, and needs time to save.
    sys.exit(subprocess.call(command))


def main(arguments: list[str]) -> None:
    first, rest = arguments[0] if arguments else "", arguments[1:]
    install({"--test": ["test"], "--setup": rest}.get(first, []))
    needs_qt = first in ("", "--test", "--setup") or Path(first).suffix != ""
    offer_system_libraries(TRAINING_LIBRARIES | (QT_LIBRARIES if needs_qt else {}))
    if first == "--test":
        os.chdir(ROOT)
        os.environ["PATH"] = os.pathsep.join([str(PYTHON.parent), *os.get_exec_path()])
        become("pytest", rest)
    if first != "--setup":
        become("modelbuilder", arguments)


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit(130)
