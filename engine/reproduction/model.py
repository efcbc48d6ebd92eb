"""A network with its vocabularies. Encodes snippets, and predicts labels or generates summaries."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor

from engine.errors import InputError
from engine.reproduction.encoders import START_ID, UNKNOWN_ID, EncoderOutput, TokenEmbedding
from engine.reproduction.networks import ARCHITECTURES, Network
from engine.reproduction.storage import read_json
from engine.reproduction.views import TEXT_VIEWS, VIEWS, Snippet, TokenMatrix

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
DESCRIPTION_FILE = "model.json"
WEIGHTS_FILE = "weights.safetensors"
END_TOKEN = "</s>"
MAX_SUMMARY_WORDS = 24
# Indexed by PAD_ID, UNKNOWN_ID and START_ID.
_SPECIAL_TOKENS = ["", "<unknown>", "<s>"]
_MAX_VOCABULARY_SIZE = 4000
_BATCH_SIZE = 128

# A snippet and its target tokens.
TrainingExample = tuple[Snippet, Sequence[str]]


def _build_vocabulary(tokens: Iterable[str | int]) -> list[str]:
    token_counts = Counter(tokens).most_common(_MAX_VOCABULARY_SIZE)
    return _SPECIAL_TOKENS + [token for token, _ in token_counts if token and isinstance(token, str)]


def _encode_matrices(matrices: Iterable[TokenMatrix], vocabulary: Sequence[str]) -> Tensor:
    """Replace each string with its token id, and pad to the shape (matrix, position, feature)."""
    token_ids = {token: token_id for token_id, token in enumerate(vocabulary)}
    tensors = []
    for matrix in matrices:
        rows = [
            [token_ids.get(cell, UNKNOWN_ID) if isinstance(cell, str) else cell for cell in row]
            for row in matrix or [("?",)]
        ]
        tensors.append(torch.from_numpy(np.array(rows, np.int16)))
    return torch.nn.utils.rnn.pad_sequence(tensors, batch_first=True)


def select_batch(token_ids: Tensor, indices: Tensor) -> Tensor:
    """Return `token_ids[indices]` on `DEVICE`, truncated to the length of its longest sequence."""
    batch = token_ids[indices]
    max_length = int(batch[..., 0].count_nonzero(1).max())
    return batch[:, :max_length].to(DEVICE, torch.long)


@dataclass(frozen=True)
class EncodedInputs:
    token_ids_by_view: Mapping[str, Tensor]

    @property
    def lengths(self) -> Tensor:
        """The unpadded length of each example, summed over the views."""
        return torch.stack([token_ids[..., 0].count_nonzero(1) for token_ids in self.token_ids_by_view.values()]).sum(0)

    def select_batch(self, indices: Tensor) -> dict[str, Tensor]:
        return {view: select_batch(token_ids, indices) for view, token_ids in self.token_ids_by_view.items()}


class Model:
    def __init__(self, architecture: str, with_words: bool, views: Mapping[str, list[str]], targets: list[str]) -> None:
        """The parameters are the keys of DESCRIPTION_FILE. `views` and `targets` are the vocabularies."""
        self.description = {"architecture": architecture, "with_words": with_words, "views": views, "targets": targets}
        self._with_words = with_words
        self._vocabulary_by_view = views
        self._target_vocabulary = targets
        vocabulary_sizes = {view: len(vocabulary) for view, vocabulary in views.items()}
        self.network = Network(ARCHITECTURES[architecture], vocabulary_sizes, len(targets)).to(DEVICE)
        for view, encoder in self.network.encoders.items():
            # Without identifiers a tree has only node types, which are not repository-specific and need no dropout.
            if not with_words and view != "context":
                for module in encoder.modules():
                    if isinstance(module, TokenEmbedding):
                        module.token_dropout = 0

    @classmethod
    def create_untrained(
        cls, architecture: str, examples: Sequence[TrainingExample], *, with_words: bool = True
    ) -> "Model":
        vocabulary_by_view = {
            view: _build_vocabulary(
                cell for snippet, _ in examples for row in VIEWS[view](snippet, with_words) for cell in row
            )
            for view in ARCHITECTURES[architecture].encoders
            if with_words or view not in TEXT_VIEWS
        }
        target_vocabulary = _build_vocabulary(token for _, target_tokens in examples for token in target_tokens)
        return cls(architecture, with_words, vocabulary_by_view, target_vocabulary)

    @classmethod
    def load(cls, directory: Path) -> "Model":
        if not (directory / WEIGHTS_FILE).exists():
            raise InputError(f"{directory} contains no trained model; run `docverb train` with the same options first")
        try:
            model = cls(**read_json(directory / DESCRIPTION_FILE))
            model.network.load_state_dict(load_file(directory / WEIGHTS_FILE))
        except (KeyError, TypeError, RuntimeError, SafetensorError):
            raise InputError(
                f"{DESCRIPTION_FILE} or {WEIGHTS_FILE} in {directory} is corrupt, or from another version of docverb"
            ) from None
        return model

    def encode_inputs(self, snippets: Sequence[Snippet]) -> EncodedInputs:
        return EncodedInputs(
            {
                view: _encode_matrices((VIEWS[view](snippet, self._with_words) for snippet in snippets), vocabulary)
                for view, vocabulary in self._vocabulary_by_view.items()
            }
        )

    def encode_targets(self, targets: Iterable[Sequence[str]]) -> Tensor:
        """Return the token ids of each target, prefixed with START_ID."""
        start_row: Sequence[str | int] = (START_ID,)
        matrices = ([start_row, *((token,) for token in target_tokens)] for target_tokens in targets)
        return _encode_matrices(matrices, self._target_vocabulary)

    def _run_encoders(self, snippets: Sequence[Snippet]) -> Iterator[tuple[Tensor, list[EncoderOutput]]]:
        """Yield the indices into `snippets` and the encoder outputs of each length-sorted batch."""
        self.network.eval()
        inputs = self.encode_inputs(snippets)
        for indices in torch.split(inputs.lengths.argsort(), _BATCH_SIZE):
            yield indices, self.network.encode(inputs.select_batch(indices))

    def _compute_next_logits(self, encoder_outputs: Sequence[EncoderOutput], token_ids: Tensor) -> Tensor:
        logits = self.network.decode(encoder_outputs, token_ids, (slice(None), -1))
        logits[:, : len(_SPECIAL_TOKENS)] = -torch.inf
        return logits

    @torch.no_grad()
    def predict_probabilities(self, snippets: Sequence[Snippet]) -> list[dict[str, float]]:
        """Return the probability of each label, for each of `snippets`."""
        probabilities = torch.zeros(len(snippets), len(self._target_vocabulary))
        for indices, encoder_outputs in self._run_encoders(snippets):
            start_ids = torch.full((len(indices), 1), START_ID, device=DEVICE)
            probabilities[indices] = self._compute_next_logits(encoder_outputs, start_ids).softmax(-1).cpu()
        labels = self._target_vocabulary[len(_SPECIAL_TOKENS) :]
        return [dict(zip(labels, row, strict=True)) for row in probabilities[:, len(_SPECIAL_TOKENS) :].tolist()]

    @torch.no_grad()
    def generate_summaries(self, snippets: Sequence[Snippet], first_words: Sequence[str] = ()) -> list[list[str]]:
        """Decode greedily. `first_words`, if not empty, has the forced first token for each of `snippets`."""
        if not snippets:
            return []
        summaries = [[word] for word in first_words] if first_words else [[] for _ in snippets]
        prefix_ids = self.encode_targets(summaries)
        end_id = self._target_vocabulary.index(END_TOKEN)
        for indices, encoder_outputs in self._run_encoders(snippets):
            token_ids = select_batch(prefix_ids, indices)[..., 0]
            while token_ids.shape[1] <= MAX_SUMMARY_WORDS and not (token_ids == end_id).any(1).all():
                next_ids = self._compute_next_logits(encoder_outputs, token_ids).argmax(-1, keepdim=True)
                token_ids = torch.cat([token_ids, next_ids], 1)
            for index, generated_ids in zip(
                indices.tolist(), token_ids[:, prefix_ids.shape[1] :].tolist(), strict=True
            ):
                length = generated_ids.index(end_id) if end_id in generated_ids else len(generated_ids)
                summaries[index] += [self._target_vocabulary[token_id] for token_id in generated_ids[:length]]
        return summaries
