"""Encoders of the papers' models. Each takes the token ids of one view, with shape (batch, position, feature).

The attribute names of submodules are keys in the saved weights.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from engine.reproduction.views import PATH_LENGTH, WORDS_PER_LEAF

HIDDEN_SIZE = 128
DROPOUT = 0.1
PAD_ID, UNKNOWN_ID, START_ID = range(3)
_TOKEN_DROPOUT = 0.15
MAX_POSITIONS = 128
_HOP_COUNT = 2
_PATH_HIDDEN_SIZE = 32


class EncoderOutput(NamedTuple):
    states: Tensor
    # False at padding.
    mask: Tensor
    # One vector per example.
    pooled: Tensor


def _mean_pool(states: Tensor, mask: Tensor) -> EncoderOutput:
    return EncoderOutput(states, mask, (states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True))


def _get_last_states(states: Tensor, mask: Tensor) -> Tensor:
    return states[torch.arange(len(states)), (mask.sum(1) - 1).clamp(min=0)]


def _reverse_sequences(states: Tensor, mask: Tensor) -> Tensor:
    """Reverse each sequence, keeping its padding at the end. Packed sequences are much slower on a CPU."""
    padded_length = mask.shape[1]
    last_positions = mask.sum(1, keepdim=True) - 1
    reversed_positions = (last_positions - torch.arange(padded_length, device=mask.device)) % padded_length
    return states.gather(1, reversed_positions[..., None].expand_as(states))


class TokenEmbedding(nn.Embedding):
    """Replaces random tokens with UNKNOWN_ID during training, to reduce overfitting to a few repositories."""

    def __init__(self, vocabulary_size: int, hidden_size: int = HIDDEN_SIZE) -> None:
        super().__init__(vocabulary_size, hidden_size, padding_idx=PAD_ID)
        # A short run converges poorly from torch's default initial scale.
        self.weight.data *= 0.3
        self.token_dropout = _TOKEN_DROPOUT

    def forward(self, token_ids: Tensor) -> Tensor:
        if self.training:
            dropout_mask = (token_ids > START_ID) & (torch.rand_like(token_ids, dtype=torch.float) < self.token_dropout)
            token_ids = token_ids.masked_fill(dropout_mask, UNKNOWN_ID)
        return super().forward(token_ids)


class EmbeddingEncoder(nn.Module):
    """Returns the token embeddings, to which the decoder attends directly."""

    def __init__(self, vocabulary_size: int) -> None:
        super().__init__()
        self.embed = TokenEmbedding(vocabulary_size)

    def forward(self, token_ids: Tensor) -> EncoderOutput:
        return _mean_pool(self.embed(token_ids[..., 0]), token_ids[..., 0] > 0)


class RecurrentEncoder(nn.Module):
    def __init__(self, vocabulary_size: int, rnn_class: type[nn.GRU | nn.LSTM] = nn.GRU) -> None:
        super().__init__()
        self.embed = TokenEmbedding(vocabulary_size)
        self.cell = rnn_class(HIDDEN_SIZE, HIDDEN_SIZE, batch_first=True)

    def forward(self, token_ids: Tensor) -> EncoderOutput:
        states, _ = self.cell(self.embed(token_ids[..., 0]))
        mask = token_ids[..., 0] > 0
        return EncoderOutput(states, mask, _get_last_states(states, mask))


class BidirectionalLstm(nn.Module):
    """A bidirectional LSTM over vectors."""

    def __init__(self, hidden_size: int) -> None:
        super().__init__()
        self.ahead, self.back = (nn.LSTM(hidden_size, hidden_size // 2, batch_first=True) for _ in range(2))

    def forward(self, vectors: Tensor, mask: Tensor) -> EncoderOutput:
        forward_states, _ = self.ahead(vectors)
        backward_states, _ = self.back(_reverse_sequences(vectors, mask))
        last_states = torch.cat([_get_last_states(forward_states, mask), _get_last_states(backward_states, mask)], -1)
        return EncoderOutput(
            torch.cat([forward_states, _reverse_sequences(backward_states, mask)], -1), mask, last_states
        )


class BidirectionalEncoder(nn.Module):
    def __init__(self, vocabulary_size: int, layer_count: int) -> None:
        super().__init__()
        self.embed = TokenEmbedding(vocabulary_size)
        self.layers = nn.ModuleList(BidirectionalLstm(HIDDEN_SIZE) for _ in range(layer_count))

    def forward(self, token_ids: Tensor) -> EncoderOutput:
        output = _mean_pool(self.embed(token_ids[..., 0]), token_ids[..., 0] > 0)
        for layer in self.layers:
            output = layer(output.states, output.mask)
        return output


class TransformerEncoder(nn.Module):
    def __init__(self, vocabulary_size: int) -> None:
        super().__init__()
        self.embed = TokenEmbedding(vocabulary_size)
        self.place = TokenEmbedding(MAX_POSITIONS)
        # Attention dropout is disabled: its random number generation would take half of the CPU time.
        layer = nn.TransformerEncoderLayer(
            HIDDEN_SIZE, 4, 2 * HIDDEN_SIZE, dropout=0, batch_first=True, norm_first=True
        )
        self.layers = nn.TransformerEncoder(layer, 2, nn.LayerNorm(HIDDEN_SIZE), enable_nested_tensor=False)

    def forward(self, token_ids: Tensor) -> EncoderOutput:
        position_vectors = self.place.weight[1 : token_ids.shape[1] + 1]
        vectors = self.embed(token_ids[..., 0]) + position_vectors
        mask = token_ids[..., 0] > 0
        return _mean_pool(self.layers(vectors, src_key_padding_mask=~mask), mask)


class FileContextEncoder(nn.Module):
    """Encodes the signature of each other function in the file as one vector."""

    def __init__(self, vocabulary_size: int) -> None:
        super().__init__()
        self.read = RecurrentEncoder(vocabulary_size)

    def forward(self, token_ids: Tensor) -> EncoderOutput:
        signature_vectors = self.read(token_ids.flatten(0, 1)[..., None]).pooled
        return _mean_pool(signature_vectors.unflatten(0, token_ids.shape[:2]), token_ids[..., 0] > 0)


class GraphEncoder(nn.Module):
    """Message passing over the syntax tree: each hop aggregates a node's parent and the mean of its children."""

    def __init__(self, vocabulary_size: int) -> None:
        super().__init__()
        self.embed = TokenEmbedding(vocabulary_size)
        self.hops = nn.ModuleList(nn.Linear(3 * HIDDEN_SIZE, HIDDEN_SIZE) for _ in range(_HOP_COUNT))

    def forward(self, token_ids: Tensor) -> EncoderOutput:
        states = self.embed(token_ids[..., :-1]).sum(2)
        mask = token_ids[..., 0] > 0
        parent_weights = (
            nn.functional.one_hot(token_ids[..., -1], token_ids.shape[1]).to(states.dtype) * mask[..., None]
        )
        child_weights = nn.functional.normalize(parent_weights.mT, p=1, dim=2)
        for hop in self.hops:
            states = states + hop(torch.cat([states, parent_weights @ states, child_weights @ states], -1)).relu()
        return _mean_pool(states, mask)


class PathEncoder(nn.Module):
    """Encodes each path as one vector, from its node types and the words of its two leaves."""

    def __init__(self, vocabulary_size: int) -> None:
        super().__init__()
        self.nodes = TokenEmbedding(vocabulary_size, _PATH_HIDDEN_SIZE)
        self.read = BidirectionalLstm(_PATH_HIDDEN_SIZE)
        self.words = TokenEmbedding(vocabulary_size)
        self.join = nn.Linear(_PATH_HIDDEN_SIZE + 2 * HIDDEN_SIZE, HIDDEN_SIZE)

    def forward(self, token_ids: Tensor) -> EncoderOutput:
        mask = token_ids[..., 0] > 0
        node_ids, leaf_ids = torch.split(token_ids[mask], [PATH_LENGTH, 2 * WORDS_PER_LEAF], -1)
        node_vectors = self.read(self.nodes(node_ids), node_ids > 0).pooled
        leaf_vectors = self.words(leaf_ids.view(-1, 2, WORDS_PER_LEAF)).sum(2).flatten(1)
        path_vectors = self.join(torch.cat([node_vectors, leaf_vectors], -1)).tanh()
        return _mean_pool(path_vectors.new_zeros(*mask.shape, HIDDEN_SIZE).index_put((mask,), path_vectors), mask)
