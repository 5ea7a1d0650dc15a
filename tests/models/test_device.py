import ctypes
import platform
from types import SimpleNamespace

import pytest
import tiny
import torch

import nlikit
from nlikit import notebook
from nlikit.models import packed


def test_a_mac_whose_gpu_cannot_allocate_scores_on_the_cpu(tmp_path, monkeypatch, caplog):
    folder, move = tiny.save(model := tiny.classifier(), tmp_path), torch.Tensor.to

    def failing(tensor, *arguments, **options):
        if torch.device("mps") in arguments:
            raise RuntimeError("MPS backend out of memory (MPS allocated: 0 bytes)")
        return move(tensor, *arguments, **options)

    monkeypatch.setattr(packed, "apple_gpu", lambda: torch.device("mps"))
    monkeypatch.setattr(torch.Tensor, "to", failing)
    assert len(nlikit.load(folder).predict(tiny.PAIRS)) == len(tiny.PAIRS)
    assert "cannot be moved to Apple's GPU" in caplog.text
    tiny.assert_scores_as(folder, tiny.plain(model))


@pytest.fixture
def malloc_settings(monkeypatch):
    settings, load = [], ctypes.CDLL
    libc = SimpleNamespace(mallopt=lambda *setting: settings.append(setting))
    monkeypatch.setattr(platform, "libc_ver", lambda: ("glibc", "2.36"))
    monkeypatch.setattr(
        ctypes, "CDLL", lambda name, *more, **named: load(name, *more, **named) if name else libc
    )
    return settings


def test_only_the_command_and_the_notebooks_change_malloc(tmp_path, malloc_settings, nlikit_command):
    folder = tiny.save(tiny.classifier(), tmp_path / "model")
    nlikit.load(folder).predict(tiny.PAIRS)
    nlikit.train(folder, tiny.PAIRS, tmp_path / "trained", epochs=1)
    assert malloc_settings == []
    nlikit_command("--help")
    assert len(malloc_settings) == 2
    notebook.start("demo", "live", None, None)
    assert len(malloc_settings) == 4
