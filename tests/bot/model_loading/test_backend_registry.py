"""Back-end selection, and the precedence of a repository's settings."""

from types import SimpleNamespace

import pytest

from bot.model_loading import lazy_generator
from bot.model_loading.backends import ModelRequest, select_backend
from bot.settings import Settings


@pytest.mark.parametrize(
    ("device", "model", "expected"), [("cpu", "", "onnx"), ("cuda", "", "torch"), ("cpu", "owner/model", "torch")]
)
def test_backend_selection(device, model, expected):
    assert select_backend(ModelRequest(device, model)).name == expected


def test_settings_apply_to_a_copy_and_each_model_loads_once(monkeypatch):
    loaded_models = []

    def load_stub(_device, model):
        loaded_models.append(model)
        return SimpleNamespace(generate=lambda *_: [])

    monkeypatch.delenv("DOCVERB_MODEL", raising=False)
    monkeypatch.setattr(lazy_generator, "load_generator", load_stub)
    generator = lazy_generator.LazyGenerator("cpu")
    for _ in range(2):
        lazy_generator.configure_generator(generator, Settings(model="owner/model")).generate([])
    generator.generate([])
    assert loaded_models == ["owner/model", ""]
