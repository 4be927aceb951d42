"""The trainers' bench, with the back end in the test's own process, where a fault can be planted."""

import importlib

import numpy as np

from tests.trainers.bench import Bench, TrialControl

WORDS = ["invoice charge refund payment", "password account locked reset", "parcel courier late tracking"]
FILLER = "hi so we do my it to on as"


def messages(rows=150, filler=(2, 6)):
    random = np.random.default_rng(0)
    topics = np.arange(rows) % 3
    parts = [
        [*random.choice(WORDS[topic].split(), 3), *random.choice(FILLER.split(), random.integers(*filler))]
        for topic in topics
    ]
    return {"message": [" ".join(words) for words in parts], "y": np.array(["billing", "login", "post"])[topics]}


class LocalBench(Bench):
    def __init__(self, trainer, folder, columns=None, scenario="text-classification", **training):
        super().__init__(None, trainer, folder, columns or messages(), scenario, **training)
        self.control = TrialControl()

    def fit(self, proposal=None, **changes):
        backend = importlib.import_module(self.spec.backend)
        return backend.fit(self.trial(proposal, **changes), self.arrays, self.control)

    def accuracy(self, fitted):
        right = [s.argmax(axis=1) == self.arrays.target[self.arrays.split(f)[1]] for f, s in fitted.scores.items()]
        return np.concatenate(right).mean()
