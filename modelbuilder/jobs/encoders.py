"""The window's question before a first download: what would be fetched, and the fetching itself."""

from modelbuilder.data.preparing.dataset import prepared_dataset
from modelbuilder.data.selecting.examples import prepare_examples
from modelbuilder.diagnostics import Error
from modelbuilder.jobs.results import DownloadNeeded
from modelbuilder.project.settings import Settings
from modelbuilder.trainers.encoder.language import choose_encoder
from modelbuilder.trainers.encoder.spec import SPEC, worth_its_time
from modelbuilder.worker.job import Job


def needed(job: Job, settings: Settings) -> DownloadNeeded:
    """Return the name and size of what training would download."""
    nothing = DownloadNeeded(name=None, bytes=None)
    name = None if settings.training.offline else _encoder_in_use(settings)
    if name is None:
        return nothing
    from modelbuilder.trainers.encoder.download import Download
    from modelbuilder.trainers.encoder.fetch import find_encoder

    try:
        return nothing if find_encoder(name) else DownloadNeeded(name=name, bytes=Download(name, job).size())
    except Error:
        return nothing  # Training will say why, and go on without it.


def fetch(job: Job, name: str) -> None:
    from modelbuilder.trainers.encoder.download import Download
    from modelbuilder.trainers.encoder.fetch import find_encoder, require_encoder

    if find_encoder(name) is None:
        Download(name, job).run()
    require_encoder(name)


def _encoder_in_use(settings: Settings) -> str | None:
    training = settings.training
    if settings.source is None or (training.trainers and SPEC.name not in training.trainers):
        return None
    examples = prepare_examples(prepared_dataset(settings), settings, thorough=False)
    scenario = examples.scenario
    if not (training.trainers or worth_its_time(scenario.needs_text, training.seconds or scenario.default_seconds)):
        return None
    texts = {column.name: column.cells(examples.rows) for column in examples.inputs if column.kind == "text"}
    return choose_encoder(training.encoder, texts) if texts else None
