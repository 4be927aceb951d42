from tests.analysis.conftest import events, job, project  # noqa: F401
