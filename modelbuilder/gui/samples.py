"""The bundled samples."""

import tomllib
from typing import NamedTuple

from modelbuilder.locations import resource
from modelbuilder.project.settings import Settings, TrainingSettings
from modelbuilder.project.source import Source


class SampleProject(NamedTuple):
    title: str
    question: str
    credit: str
    file: str
    label: str
    scenario: str
    seconds: int

    def settings(self) -> Settings:
        source = Source(path=str(resource("samples", self.file)))
        return Settings(source=source, roles={"label": self.label}, training=TrainingSettings(seconds=self.seconds))


def samples() -> list[SampleProject]:
    listed = tomllib.loads(resource("samples", "samples.toml").read_text(encoding="utf-8"))
    return [SampleProject(**fields) for fields in listed["sample"]]
