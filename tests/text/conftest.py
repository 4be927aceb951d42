import pytest

from tests.tiny_encoder import tiny_encoder


@pytest.fixture(scope="session", name="tiny_encoder")
def tiny_encoder_folder(tmp_path_factory):
    return tiny_encoder(tmp_path_factory.mktemp("encoders") / "tiny")
