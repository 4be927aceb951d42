"""The window's question before a first download: what would be fetched, and the fetching itself."""

from collections.abc import Sequence
from contextlib import suppress
from typing import cast

from modelbuilder.diagnostics import Error
from modelbuilder.jobs.results import DownloadNeeded
from modelbuilder.project.settings import Settings
from modelbuilder.scenarios.registry import scenario_or_default
from modelbuilder.trainers.hub.spec import HubSpec
from modelbuilder.trainers.registry import trainer_spec
from modelbuilder.worker.job import Job


def needed(job: Job, settings: Settings) -> DownloadNeeded:
    """Return the name and size of what training would download."""
    nothing, training = DownloadNeeded(name=None, bytes=None), settings.training
    if training.offline or settings.source is None:
        return nothing
    specs = map(trainer_spec, scenario_or_default(settings.scenario).trainers)
    spec = next((each for each in specs if isinstance(each, HubSpec)), None)
    if spec is None or (training.named_trainers and not spec.is_named(training)):
        return nothing
    names = [name for name in spec.models_in_use(job, settings) if not spec.folder_type.find(name)]
    if not names:
        return nothing
    from modelbuilder.trainers.hub.download import Download

    sizes = []
    with suppress(Error):  # Training will say why one cannot be had, and fetch only those before it.
        for name in names:
            sizes.append(Download(spec.folder_type, name, job).size())
    if not sizes:
        return nothing
    words = {"question": spec.download_question, "reason": spec.download_reason}
    return DownloadNeeded(name=names[0], others=names[1 : len(sizes)], bytes=sum(sizes), trainer=spec.name, **words)


def fetch(job: Job, trainer: str, name: str, others: Sequence[str] = ()) -> None:
    from modelbuilder.trainers.hub.download import Download

    kind = cast(HubSpec, trainer_spec(trainer)).folder_type
    for each in (name, *others):
        if kind.find(each) is None:
            Download(kind, each, job).run()
        kind.require(each)
