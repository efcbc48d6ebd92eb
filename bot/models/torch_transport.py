"""The transport for an instruction-tuned model that runs through torch, usually on a GPU."""

import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from bot.cache import compute_digest
from bot.models import chat_completions
from bot.models.server_config import read_timeout_seconds
from bot.models.time_budget import TimeBudget, describe_timeout
from engine.generation.protocol import Generator, ModelUnavailableError
from engine.types.chat import ChatFailure, ChatReply, ChatRequest


class TorchTransport:
    def __init__(self, load_backend: Callable[[], Generator], model_name: str, budget: TimeBudget | None) -> None:
        """`load_backend` loads `model_name`, a hub name or a directory. The drafts share its weights."""
        self._load_backend = load_backend
        self._model_name = model_name
        self._budget = budget
        self._timeout_seconds = budget.seconds if budget else read_timeout_seconds()

    @property
    def identity(self) -> str:
        # A directory's weights can be replaced under the same name.
        sizes_and_times = [
            (path.name, path.stat().st_size, path.stat().st_mtime_ns)
            for path in sorted(Path(self._model_name).glob("*.safetensors"))
            if path.is_file()
        ]
        return "torch-" + compute_digest(ascii((self._model_name, sizes_and_times)).encode())

    def _load_model(self) -> tuple[Any, Any]:
        """Return the model and its tokenizer. Raises ModelUnavailableError."""
        if not self._model_name:
            raise ModelUnavailableError("the bundled model cannot judge")
        backend: Any = self._load_backend()
        if not backend.tokenizer.chat_template:
            raise ModelUnavailableError("the model has no chat template")
        return backend.model, backend.tokenizer

    def _complete_chat(self, model: Any, tokenizer: Any, request: ChatRequest) -> ChatReply | ChatFailure:
        max_seconds = self._budget.get_remaining_seconds() if self._budget else self._timeout_seconds
        if not max_seconds:
            return ChatFailure(describe_timeout(self._timeout_seconds))
        deadline = time.monotonic() + max_seconds
        # Requests run one at a time, so thinking would exhaust a review's time budget.
        inputs = tokenizer.apply_chat_template(
            chat_completions.merge_messages(request),
            add_generation_prompt=True,
            enable_thinking=False,
            return_dict=True,
            return_tensors="pt",
        )
        input_tokens = inputs["input_ids"].shape[1]
        context_tokens = getattr(model.config, "max_position_embeddings", float("inf"))
        output_limit = min(chat_completions.MAX_OUTPUT_TOKENS, context_tokens - input_tokens)
        if output_limit <= 0:
            return chat_completions.CONTEXT_FAILURE
        output_ids = model.generate(
            **inputs.to(model.device),
            do_sample=False,
            repetition_penalty=1.0,
            max_new_tokens=output_limit,
            max_time=max_seconds,
            eos_token_id=model.generation_config.eos_token_id or tokenizer.eos_token_id,
            pad_token_id=tokenizer.pad_token_id,
        )[0, input_tokens:]
        text = chat_completions.remove_thoughts(tokenizer.decode(output_ids, skip_special_tokens=True))
        if time.monotonic() >= deadline:
            return ChatFailure(describe_timeout(self._timeout_seconds))
        if len(output_ids) == output_limit:
            return chat_completions.describe_truncated_reply(text)
        return ChatReply(text, input_tokens, len(output_ids))

    def iterate_results(self, requests: Sequence[ChatRequest]) -> Iterator[tuple[int, ChatReply | ChatFailure]]:
        for index, request in enumerate(requests):
            try:
                result = self._complete_chat(*self._load_model(), request)
            except ModelUnavailableError as error:
                result = ChatFailure(str(error))
            except Exception as error:  # Only the type is reported, because the message can quote a prompt.
                result = ChatFailure(f"inference failed with {type(error).__name__}")
            yield index, result
