"""Three small projects with known answers planted in their data. Each is trained once for the whole session."""

import random
import shutil
import time
from functools import cache

from modelbuilder.project.settings import Settings
from modelbuilder.project.store import ProjectStore
from modelbuilder.worker.client import Worker
from tests.cli.command import write_table

MARKUP = "<b>Köln</b>"
CITIES = (MARKUP, "Orléans", "Málaga")
TOPICS = [f"topic{index:02}" for index in range(20)]
MISLABELLED_ROWS = (12, 135, 258)


def homes(count=600, seed=1):
    """Area matters most, then the city. Málaga's prices are the noisy ones. Written with decimal commas."""
    rng = random.Random(seed)
    rows = [["city", "area", "noise", "sold", "price"]]
    for i in range(count):
        area = rng.uniform(30, 200)
        price = 1000 + 20 * area + 700 * (i % 3) + rng.gauss(0, 400 if i % 3 == 2 else 60)
        numbers = [f"{number:.2f}".replace(".", ",") for number in (area, rng.gauss(0, 1), price)]
        rows.append([CITIES[i % 3], numbers[0], numbers[1], f"2024-{rng.randint(1, 12):02}-15", numbers[2]])
    return rows


def customers(count=600, seed=2):
    rng = random.Random(seed)
    rows = [["tenure", "plan", "noise", "churn"]]
    for _ in range(count):
        tenure, plan = rng.randint(1, 72), rng.choice(["monthly", "yearly"])
        leaves = rng.gauss(0, 12) + 18 + 12 * (plan == "monthly") > tenure
        rows.append([tenure, plan, round(rng.gauss(0, 1), 3), "yes" if leaves else "no"])
    return rows


def tickets(count=600, seed=3):
    """Each topic has a keyword, except that topic01 often borrows topic00's."""
    rng = random.Random(seed)
    filler = ["hello", "please", "help", "me", "with", "my", "the", "today", "again", "thanks", "soon", "since"]
    rows = [["message", "topic"]]
    for i in range(count):
        topic = i % len(TOPICS)
        words = [keyword(0 if topic == 1 and i % 80 == 1 else topic), *rng.sample(filler, 6)]
        rng.shuffle(words)
        rows.append([" ".join(words), TOPICS[(topic + 5) % 20 if i + 2 in MISLABELLED_ROWS else topic]])
    return rows


def keyword(topic):
    return "".join(random.Random(topic).sample("bcdfgjkqvwxz", 7))


@cache
def _train_all(root):
    with Worker() as worker:
        for table, delimiter, trials in ((homes, ";", 2), (customers, ",", 2), (tickets, ",", 2)):
            folder = root / "analysed" / table.__name__
            folder.mkdir(parents=True)
            rows = table()
            data = write_table(folder / "data.csv", rows, delimiter)
            trainers = ["sdca", "boosting"] if table is homes else ["sdca"]
            training = {"trainers": trainers, "max_trials": trials, "seconds": 200}
            settings = Settings(source={"path": str(data)}, roles={"label": rows[0][-1]}, training=training)
            ProjectStore.create(folder / "p.mbproj", settings).close()
            final = worker.run("training.train", project=folder / "p.mbproj", started_at=time.time())
            assert final["ok"], final["diagnostics"]
    worker.join()
    return root / "analysed"


def copy_of(name, tmp_path, tmp_path_factory):
    """A project of the test's own, with its data beside it."""
    return shutil.copytree(_train_all(tmp_path_factory.getbasetemp()) / name, tmp_path / name) / "p.mbproj"
