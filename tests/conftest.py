from pathlib import Path

import pytest
from hypothesis import settings

from studysite.results.reports import figures

settings.register_profile("quick", max_examples=40, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def shared():
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public datasets and votes are not in ../shared/data")
    return folder


def need_model(name):
    """Downloads a model's weights, or skips the test."""
    from huggingface_hub import hf_hub_download

    try:
        hf_hub_download(name, "model.safetensors")
    except OSError:
        pytest.skip(f"{name} could not be downloaded; get it with `.venv/bin/hf download {name}`")


@pytest.fixture(scope="session")
def backbone():
    from cropping.networks.model import BACKBONE

    need_model(f"timm/{BACKBONE}")


@pytest.fixture(scope="session")
def teachers(backbone):
    from cropping.training.teachers.maps import DINO

    need_model(f"timm/{DINO}")


@pytest.fixture(scope="session")
def detector():
    from cropping.methods.people import DETECTOR

    need_model(DETECTOR)


@pytest.fixture
def rendered_formats(monkeypatch):
    """A set of the formats in which charts are really rendered, which takes most of an export.

    It starts empty. A chart is still built for any other format, and its file holds its words.
    """
    formats, draw_as = set(), figures.draw_as

    def spared(analysis, name, kinds):
        from matplotlib.text import Text

        files = dict.fromkeys(kinds)
        if rendered := [kind for kind in files if kind in formats]:
            files |= draw_as(analysis, name, rendered)
        if None in files.values():
            with figures.drawing(analysis, name) as figure:
                words = " ".join(text.get_text() for text in figure.findobj(Text))
            files = {kind: content or words.encode() for kind, content in files.items()}
        return files

    monkeypatch.setattr(figures, "draw_as", spared)
    return formats
