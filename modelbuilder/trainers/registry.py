"""Finds a trainer's spec by its name. The scenarios say which trainers there are."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

from modelbuilder.scenarios.registry import TRAINERS

if TYPE_CHECKING:
    from modelbuilder.trainers.contract import TrainerSpec


def trainer_spec(name: str) -> "TrainerSpec":
    return resolve_name(TRAINERS[name])
