"""A data file and a project on it, for the tests of labelling."""

import csv
import random

from modelbuilder.data.preparing.dataset import prepared_dataset
from modelbuilder.jobs import labelling
from modelbuilder.project.settings import Settings
from modelbuilder.project.source import Source
from modelbuilder.project.store import ProjectStore
from modelbuilder.worker.job import Job
from modelbuilder.worker.workspace import Workspace
from tests.cli.command import read_table

WORDS = {"billing": "@invoice", "delivery": "parcel", "=login": "password"}


def messages(count=90):
    """Rows with their true topic, which one word gives away."""
    rng, filler = random.Random(0), ["please", "help", "with", "my", "the", "today", "again", "thanks", "soon", "since"]
    topics = [rng.choice(list(WORDS)) for _ in range(count)]
    return [
        {
            "message": " ".join([WORDS[topic], *rng.sample(filler, 5)]),
            "paid": f"{rng.uniform(1, 99):.1f}0",
            "topic": topic,
        }
        for topic in topics
    ]


class Desk:
    """A data file, a project on it, and the jobs that label it, all in this process."""

    def __init__(self, folder):
        self.folder, self.data, self.project, self.heard = folder, folder / "data.csv", folder / "p.mbproj", []
        self.job = Job(1, lambda event: None, Workspace(folder / "workspace"))
        self.job.diagnose = self.heard.append

    def write(self, rows, path=None, delimiter=","):
        with (path or self.data).open("w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, list(rows[0]), delimiter=delimiter)
            writer.writeheader()
            writer.writerows(rows)
        return path

    def start(self, rows, labelled=0, label="topic", **settings):
        self.write([row | {label: ""} if place >= labelled and label in row else row for place, row in enumerate(rows)])
        settings = Settings(source=Source(path=str(self.data)), roles={"label": label}, **settings)
        return labelling.start(self.job, self.project, settings)

    def next(self, count):
        labelling.write_next(self.job, self.project, count, self.folder / "todo.csv", force=True)
        return read_table(self.folder / "todo.csv")

    def apply(self, lines, **how):
        path = self.write(lines, self.folder / "done.csv", **how)
        return labelling.apply(self.job, self.project, Source(path=str(path)))

    @property
    def settings(self):
        with ProjectStore.open(self.project) as store:
            return store.settings()

    @property
    def dataset(self):
        return prepared_dataset(self.settings)

    @property
    def labels(self):
        return list(self.dataset.column(self.settings.label).as_kind("category").values())
