"""Loading the two local models: by hub name, from a folder, and when that fails."""

import os

import numpy as np
import platformdirs
import pytest

from memories.errors import ModelUnavailable
from memories.vectors.embedder import GRAPHS, Embedder, load_embedder
from memories.vectors.onnx import model_files
from reconcile.detection.model.judge import DEFAULT_MODEL, Judge, load_judge

TEXTS = ["The pump is off.", "The tap is on.", "The cat is fed.", "Rain is due on the coast tomorrow.", "猫"]


def folder_with(model, names, folder):
    for name in names:
        (folder / name.rpartition("/")[2]).symlink_to(model_files.model_file(model, [name]))
    return str(folder)


def test_a_pair_gets_the_same_answer_alone_and_in_a_batch(judge):
    pairs = [("The pump is off.", "The pump is on."), ("The cat is fed.", "The tap is on.")]
    together = load_judge().infer(pairs)
    assert np.allclose(together, [load_judge().infer([pair])[0] for pair in pairs], atol=1e-4)
    assert together[0].clashes > 0.8 and together[1].clashes < 0.2


def test_models_load_from_a_folder(judge, settings, tmp_path_factory):
    name, files = settings.MEMWEB_EMBED_MODEL, ["config.json", "tokenizer.json", "model.safetensors"]
    local = Embedder(folder_with(name, ["tokenizer.json", GRAPHS[0]], tmp_path_factory.mktemp("embedder")))
    assert np.array_equal(local.embed(TEXTS), load_embedder().embed(TEXTS))
    assert Judge(folder_with(DEFAULT_MODEL, files, tmp_path_factory.mktemp("judge"))).is_adapted


def test_a_damaged_file_is_reported_with_a_remedy(embedder, settings, tmp_path):
    (tmp_path / "model.onnx").write_bytes(b"not a model")
    settings.MEMWEB_EMBED_MODEL = folder_with(settings.MEMWEB_EMBED_MODEL, ["tokenizer.json"], tmp_path)
    with pytest.raises(ModelUnavailable, match=r"cannot be used.*MEMWEB_EMBED_MODEL"):
        load_embedder()


def test_a_failed_load_is_not_tried_again_on_every_request(monkeypatch):
    attempts = []

    def load(name):
        attempts.append(name)
        raise OSError("the hub is down")

    for patience, expected in ((300, 1), (0, 3)):
        monkeypatch.setattr(model_files, "RETRY_AFTER_SECONDS", patience)
        loader = model_files.LoadedOnce(load, "model", "MEMWEB_EMBED")
        attempts.clear()
        for _ in range(3):
            with pytest.raises(ModelUnavailable, match="the hub is down"):
                loader.get("some/model")
        assert len(attempts) == expected


def test_a_new_conversion_removes_only_those_that_have_long_gone_unread(tmp_path, monkeypatch):
    monkeypatch.setattr(platformdirs, "user_cache_path", lambda name: tmp_path / "cache")

    def converted(name):
        (tmp_path / name).write_text(name)
        return model_files.derived_graph("judge", tmp_path / name, [], lambda graph: graph.write_text(name))

    old, recent = converted("old"), converted("recent")
    os.utime(old, (0, 0))
    new = converted("new")
    assert (old.parent.exists(), recent.read_text(), new.read_text()) == (False, "recent", "new")
