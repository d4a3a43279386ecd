"""Loading and decoding with transformers. Everything here blocks, and importing it loads torch."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from jinja2 import TemplateError
from tokenizers.decoders import DecodeStream
from transformers import AutoModelForCausalLM, AutoTokenizer, StoppingCriteriaList

from rotmem.domain import Finish, Message, Usage
from rotmem.errors import ModelDown, ModelRefused
from rotmem.inference.chat_format import Decoding
from rotmem.inference.model import Options
from rotmem.inference.stops import Stops

COLDEST = 0.01  # a lower temperature overflows the logits, and is greedy in effect


class Weights:
    def __init__(self, name: str) -> None:
        device, dtype = _hardware()
        try:
            self._tokenizer: Any = AutoTokenizer.from_pretrained(name)
            if not self._tokenizer.chat_template:
                raise ModelDown(f"{name} has no chat template: set model.name to a chat model.")
            model: Any = AutoModelForCausalLM.from_pretrained(name, dtype=dtype)
            self._model = model.to(device)
        except (OSError, ValueError, ImportError, RuntimeError) as error:
            # With no room even for CUDA's own context, it is not an OutOfMemoryError.
            if "out of memory" in str(error):
                raise ModelDown(
                    f"The GPU has too little free memory for {name}: stop what else uses it, "
                    "or choose a smaller model.name."
                ) from None
            raise ModelDown(
                f"Cannot load {name} ({_first_line(error)}): "
                "check model.name and the network, or set model.url."
            ) from None
        config = self._model.config.get_text_config()
        self.context: int = getattr(
            config, "max_position_embeddings", self._tokenizer.model_max_length
        )
        ends = self._model.generation_config.eos_token_id
        self._ends = {self._tokenizer.eos_token_id, *(ends if isinstance(ends, list) else [ends])}

    def render(self, messages: Sequence[Message], switches: Options) -> str:
        chat = [{"role": message.role, "content": message.content} for message in messages]
        try:
            return str(
                self._tokenizer.apply_chat_template(
                    chat, add_generation_prompt=True, tokenize=False, **switches
                )
            )
        except TemplateError as error:
            raise ModelRefused(
                f"The model's chat template refuses these messages ({_first_line(error)}): "
                "change their roles or order."
            ) from None

    def encode(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False, verbose=False))

    def generate(
        self,
        ids: list[int],
        decoding: Decoding,
        limit: int,
        emit: Callable[[str], object],
        abandoned: Callable[[], bool],
    ) -> Finish:
        decoder = DecodeStream(skip_special_tokens=True)
        stops = Stops([decoding.stop] if isinstance(decoding.stop, str) else decoding.stop)
        reason = "length"

        def after_token(sequence: torch.Tensor, *_: Any, **__: Any) -> torch.Tensor:
            nonlocal reason
            token = int(sequence[0, -1])
            piece = decoder.step(self._tokenizer.backend_tokenizer, token)
            if text := stops.feed(piece or ""):
                emit(text)
            if stops.reached or token in self._ends:
                reason = "stop"
            return torch.tensor([reason == "stop" or abandoned()], device=sequence.device)

        if decoding.seed is not None:
            torch.manual_seed(decoding.seed)
        prompt = torch.tensor([ids], device=self._model.device)
        try:
            output = self._model.generate(
                prompt,
                attention_mask=torch.ones_like(prompt),
                max_new_tokens=limit,
                stopping_criteria=StoppingCriteriaList([after_token]),
                **_sampling(decoding),
            )
        except RuntimeError as error:
            raise ModelDown(
                f"The model failed in mid-answer ({_first_line(error)}): "
                "free some memory, or choose a smaller model.name."
            ) from None
        if stops.held:
            emit(stops.held)
        return Finish(reason, Usage(len(ids), output.shape[1] - len(ids)))


def _sampling(decoding: Decoding) -> dict[str, Any]:
    sampled = decoding.temperature >= COLDEST
    options = {"do_sample": sampled, "repetition_penalty": decoding.repetition_penalty}
    if sampled:
        options |= decoding.model_dump(include={"temperature", "top_p"})
        options["top_k"] = max(decoding.top_k, 0)
    return options


def _hardware() -> tuple[str, torch.dtype]:
    """bfloat16 halves the memory, and is slower than float32 where it has to be emulated."""
    if torch.cuda.is_available():
        native = torch.cuda.is_bf16_supported(including_emulation=False)
        return "cuda", torch.bfloat16 if native else torch.float16
    if torch.backends.mps.is_available():
        return "mps", torch.bfloat16
    mkldnn = torch.backends.mkldnn.is_available() and torch.ops.mkldnn._is_mkldnn_bf16_supported()
    return "cpu", torch.bfloat16 if mkldnn else torch.float32


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0][:200].rstrip(".")
