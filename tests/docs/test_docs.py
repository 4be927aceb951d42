"""The commands and code that the manual shows are run, page by page, in a folder that holds the samples.

Every `sh` and `python` block counts, unless the line before it is `<!-- not run -->`. Of a `sh` block, only the lines
that start with `modelbuilder` and a command are run. Training is cut down to one quick trial.
"""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from modelbuilder.cli.parser import build_parser
from modelbuilder.locations import resource
from tests.cli import command
from tests.docs.option_tables import MANUAL, renewed_manual

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^(?P<skip><!-- not run -->\n+)?```(?P<language>\w*)\n(?P<code>.*?)^```", re.MULTILINE | re.DOTALL)
# A word that shows a command's scenario, and that scenario's quickest trainer.
QUICK_TRAINERS = {
    "--question": "answer-ranker",
    "entities": "tagger",
    "sentence-similarity": "overlap",
    "--user": "neighbours",
    "--horizon": "statistical",
}
QUICK_TRAINING = """
import modelbuilder as _package
_train = _package.train
_package.train = lambda *args, **options: _train(*args, **options | {"trainers": "sdca", "max_trials": 1})
"""


def blocks(page, language, skipped=False):
    found = BLOCK.finditer(page.read_text(encoding="utf-8"))
    return [each["code"] for each in found if each["language"] == language and (skipped or not each["skip"])]


def commands(page, skipped=False):
    lines = "\n".join(blocks(page, "sh", skipped)).replace("\\\n", " ").splitlines()
    calls = [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("modelbuilder ")]
    return [words for words in calls if words and not words[0].endswith(".mbproj")]


def quickly(words):
    trainer = next((trainer for word, trainer in QUICK_TRAINERS.items() if word in words), None)
    return ("--trainers", trainer, "--max-trials", 1) if trainer else command.QUICK


@pytest.mark.parametrize(
    "page", [page for page in PAGES if commands(page) or blocks(page, "python")], ids=lambda p: p.name
)
def test_what_a_page_shows_works(page, tmp_path, monkeypatch):
    shutil.copytree(resource("samples"), tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    for words in commands(page):
        command.finish(command.start(*words, *(quickly(words) if words[0] == "train" else ())))
    if code := blocks(page, "python"):
        script = "\n".join([QUICK_TRAINING, *code])
        done = subprocess.run([sys.executable, "-c", script], capture_output=True, encoding="utf-8", check=False)
        assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_that_are_not_run_still_parse_and_links_lead_somewhere(page):
    for words in commands(page, skipped=True):
        if not {"--help", "--version"} & set(words):
            assert build_parser()[0].parse_args(words).command
    links = re.findall(r"\]\((?!\w+:|#)([^)#\s]+)", BLOCK.sub("", page.read_text(encoding="utf-8")))
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_every_command_and_its_own_arguments_are_in_the_manual():
    source = (ROOT / "modelbuilder" / "cli" / "parser.py").read_text(encoding="utf-8")
    manual = MANUAL.read_text(encoding="utf-8")
    names = [*re.findall(r'"(--[a-z-]+)"', source), *(f"`{name}" for name in build_parser()[1])]
    assert {"--longer", "`doctor"} <= set(names)
    assert [name for name in names if name not in manual] == []


def test_the_tables_of_options_are_up_to_date():
    assert MANUAL.read_text(encoding="utf-8") == renewed_manual(), "Run: python -m tests.docs.option_tables"
