"""The trainers, by name. A new one is a folder whose `spec` module has a `SPEC`, and its name here."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from modelbuilder.trainers.contract import TrainerSpec

TRAINERS = ("sdca", "boosting", "network", "encoder")
QUICK_TO_LOAD = TRAINERS[:2]


def trainer_spec(name: str) -> "TrainerSpec":
    return importlib.import_module(f"modelbuilder.trainers.{name}.spec").SPEC
