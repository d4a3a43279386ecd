"""What torch raised on a card that was nearly full."""

import pytest
import sentence_transformers
import torch

from rotmem.config import EmbeddingSettings
from rotmem.embedding import Embedder
from rotmem.errors import RotmemError
from rotmem.inference import weights


@pytest.fixture(
    params=[
        torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 54.00 MiB."),
        torch.AcceleratorError("CUDA error: out of memory"),
    ]
)
def failing(request):
    def load(*_, **__):
        raise request.param

    return load


def test_the_embedder_names_the_cause(monkeypatch, failing):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(sentence_transformers, "SentenceTransformer", failing)
    with pytest.raises(RotmemError, match=r"too little free memory.*embedding\.device"):
        Embedder("any", EmbeddingSettings(device="cuda"))


def test_the_model_names_the_cause(monkeypatch, failing):
    monkeypatch.setattr(weights.AutoTokenizer, "from_pretrained", failing)
    with pytest.raises(RotmemError, match=r"too little free memory.*model\.name"):
        weights.Weights("any")
