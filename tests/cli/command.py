"""The real command, in a process of its own, and small tables to give it."""

import csv
import json
import random
import subprocess
import sys

COMMAND = [sys.executable, "-m", "modelbuilder"]
RAW = ("Traceback (most recent", "Fatal Python error", "Segmentation fault", "Exception ignored")
QUICK = ("--trainers", "sdca", "--max-trials", 1)


def start(*words, **options):
    """In a process group of its own, as a shell would start it."""
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([*COMMAND, *map(str, words)], encoding="utf-8", process_group=0, **pipes | options)


def finish(process, status=0):
    """Its stdout and stderr. `status` may be a tuple of those allowed."""
    try:
        out, err = process.communicate(timeout=240)
    finally:
        process.kill()
    assert not any(raw in f"{out}{err}" for raw in RAW), err
    assert process.returncode in (status if isinstance(status, tuple) else (status,)), f"{out}\n{err}"
    return out, err


def answer_of(process, status=0):
    def refuse(constant):
        raise AssertionError(f"{constant} is not JSON")

    answer = json.loads(finish(process, status)[0], parse_constant=refuse)
    assert answer["ok"] == (process.returncode == 0)
    return answer


def run(*words, status=0):
    return answer_of(start(*words, "--json"), status)


def screen(*words, status=0):
    return "".join(finish(start(*words), status))


def write_table(path, rows, delimiter=","):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows(rows)
    return path


def read_table(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def homes(count=150):
    rng = random.Random(0)
    rows = [["city", "area", "price"]]
    for row in range(count):
        area = round(rng.uniform(30, 200), 1)
        rows.append([["Köln", "Lyon", "Oslo"][row % 3], area, round(20 * area + 700 * (row % 3) + rng.gauss(900, 250))])
    return rows


def messages(count=90):
    rng = random.Random(0)
    topics = {"money": "invoice refund payment charge", "access": "password login locked reset"}
    filler = ["hello", "please", "help", "with", "my", "the", "today", "again", "thanks", "soon"]
    rows = [["message", "topic"]]
    for topic in list(topics) * (count // 2):
        words = rng.sample(topics[topic].split(), 2) + rng.sample(filler, 6)
        rows.append([" ".join(rng.sample(words, len(words))), topic])
    return rows
