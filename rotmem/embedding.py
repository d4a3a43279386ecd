"""Text to unit vectors."""

import os
import re
import sys
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rotmem.config import EmbeddingSettings
from rotmem.errors import RotmemError

Vectors = NDArray[np.float32]
Encode = Callable[[list[str]], Vectors]

# int8 ONNX exports of mean-pooled models. Their vectors are interchangeable with the originals'.
QUANTIZED = {"sentence-transformers/all-MiniLM-L6-v2": "Xenova/all-MiniLM-L6-v2"}
QUANTIZED_TOKENS = 256
MAX_DIMENSIONS = 4000  # HNSW's limit for halfvec
WINDOW_CHARS = 800  # an embedder silently drops what is past its few hundred tokens
MAX_WINDOWS = 4
BATCH_CHARS = 2000  # small batches stay in the CPU's cache
GPU_BATCH_CHARS = 30_000
# What their model cards ask for when like is compared with like.
PREFIXES = {r"\be5\b(?!.*instruct)": "query: ", "nomic-embed-text": "clustering: "}
# Some models give any two texts a high cosine. Their vectors are taken from the mean of these
# unrelated ones, so that the graph's thresholds mean what they do for the default model.
MAX_UNRELATED_COSINE = 0.3
UNRELATED = (
    "A baker sells 48 rolls at 30 cents each. How much does she take?",
    "Each crate holds 12 * 7 = 84 bottles.",
    "He has 50 - 18 = 32 dollars left.",
    "The train covers 180 km in 2 hours, so its speed is 90 km/h.",
    "Together they are 14 + 9 = 23 years old.",
    "Half of the 60 pupils, which is 60 / 2 = 30, walk to school.",
    "Find all real x for which x^2 - 5x + 6 = 0.",
    "What is the area of a circle of radius 3?",
    "Two dice are thrown. What is the probability of a double?",
    "What was the percentage change in revenue from 2018 to 2019?",
    "Which customers have placed more than three orders?",
    "SELECT name FROM city WHERE population > 100000;",
    "Book a table for two on Friday evening.",
    "What dose does a child of 20 kg need?",
    "Write a function that reverses a list.",
    "Why is the sky blue?",
)


class Embedder:
    def __init__(self, name: str, settings: EmbeddingSettings, gpu_has_room: bool = False) -> None:
        self.name, self.device = name, settings.device
        if self.device == "auto":
            self.device = "cuda" if gpu_has_room and _torch_has_cuda() else "cpu"
        quantized = settings.quantized and self.device == "cpu" and name in QUANTIZED
        try:
            encode = _onnx(QUANTIZED[name]) if quantized else _torch(name, self.device)
        except (OSError, ValueError) as error:
            raise RotmemError(
                f"Cannot load the embedder {name} ({type(error).__name__}): "
                "check embedding.model, and that huggingface.co can be reached."
            ) from error
        self._encode = encode if quantized else _fitted(name, encode)
        # Each ONNX run keeps to one core, so bulk work takes a thread a core. Torch spreads itself.
        threads = min(os.cpu_count() or 1, 8) if quantized else 1
        self._bulk = ThreadPoolExecutor(threads, "embed", _give_way)
        self.dimensions = len(self.one("probe"))
        if self.dimensions > MAX_DIMENSIONS:
            raise RotmemError(f"{name} has over {MAX_DIMENSIONS} dimensions: choose a smaller one.")

    def one(self, text: str) -> Vectors:
        """For a query: runs in the caller's thread, ahead of bulk work."""
        return _pool(self._encode(_windows(text)))

    def many(self, texts: Sequence[str]) -> list[Vectors]:
        windows = [_windows(text) for text in texts]
        limit = BATCH_CHARS if self.device == "cpu" else GPU_BATCH_CHARS
        batches: list[list[str]] = []
        for piece in sorted({piece for pieces in windows for piece in pieces}, key=_size):
            if not batches or (len(batches[-1]) + 1) * len(piece) > limit:
                batches.append([])
            batches[-1].append(piece)
        vectors: dict[str, Vectors] = {}
        for batch, encoded in zip(batches, self._bulk.map(self._encode, batches), strict=True):
            vectors.update(zip(batch, encoded, strict=True))
        return [_pool(np.stack([vectors[piece] for piece in pieces])) for pieces in windows]

    def close(self) -> None:
        self._bulk.shutdown(wait=False, cancel_futures=True)


def _fitted(name: str, encode: Encode) -> Encode:
    prefix = next((text for named, text in PREFIXES.items() if re.search(named, name.lower())), "")

    def unit(texts: Sequence[str]) -> Vectors:
        vectors = encode([prefix + text for text in texts])
        return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True), np.float32)

    probes = unit(UNRELATED)
    if np.median(probes @ probes.T) <= MAX_UNRELATED_COSINE:
        return unit
    mean = probes.mean(axis=0)
    return lambda texts: unit(texts) - mean


def _torch_has_cuda() -> bool:
    import torch

    return bool(torch.cuda.is_available())


def _torch(name: str, device: str) -> Encode:
    from sentence_transformers import SentenceTransformer

    if device == "cuda" and not _torch_has_cuda():
        raise RotmemError("torch finds no GPU: check the driver, or unset embedding.device.")
    try:
        model: Any = SentenceTransformer(name, device=device)
    except RuntimeError as error:
        if "out of memory" not in str(error):
            raise
        raise RotmemError(
            "The GPU has too little free memory for the embedder: stop what else uses it, "
            'or set embedding.device = "cpu".'
        ) from None
    lock = threading.Lock()  # its tokenizer cannot be shared between threads

    def encode(texts: list[str]) -> Vectors:
        with lock:
            return np.asarray(model.encode(texts, show_progress_bar=False), np.float32)

    return encode


def _onnx(repository: str) -> Encode:
    import onnxruntime
    from tokenizers import Tokenizer

    os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")
    onnxruntime.disable_telemetry_events()
    tokenizer = Tokenizer.from_file(_file(repository, "tokenizer.json"))
    tokenizer.enable_truncation(QUANTIZED_TOKENS)
    tokenizer.enable_padding()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(
        _file(repository, "onnx/model_quantized.onnx"), options, ["CPUExecutionProvider"]
    )

    def encode(texts: list[str]) -> Vectors:
        encodings = tokenizer.encode_batch(texts)
        ids = np.array([encoding.ids for encoding in encodings], np.int64)
        mask = np.array([encoding.attention_mask for encoding in encodings], np.int64)
        inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        states = session.run(None, inputs)[0]
        return np.asarray(np.einsum("btd,bt->bd", states, mask.astype(np.float32)))

    return encode


def _file(repository: str, name: str) -> str:
    """A file that is already here costs no request, so the daemon starts offline."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    cached = try_to_load_from_cache(repository, name)
    return cached if isinstance(cached, str) else hf_hub_download(repository, name)


def _windows(text: str) -> list[str]:
    """A long text's start and its end, where a problem asks its question."""
    if len(text) <= WINDOW_CHARS:
        return [text]
    count = min(MAX_WINDOWS, -(-len(text) // WINDOW_CHARS))
    starts = np.linspace(0, len(text) - WINDOW_CHARS, count, dtype=int)
    return [text[start : start + WINDOW_CHARS] for start in starts]


def _size(piece: str) -> tuple[int, str]:
    """Near enough the token count, as each mark is a token, for batches with little padding."""
    return len(piece) + 3 * sum(not c.isalpha() for c in piece), piece


def _pool(vectors: Vectors) -> Vectors:
    total = (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).sum(axis=0)
    return np.asarray(total / np.linalg.norm(total), np.float32)


def _give_way() -> None:
    if sys.platform == "linux":  # elsewhere a priority belongs to the whole process
        os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), 10)
