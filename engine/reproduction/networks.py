"""The papers' architectures, each as encoders and one decoder. Classification is decoding of a single token.

The attribute names of submodules are keys in the saved weights.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor, nn

from engine.reproduction import encoders
from engine.reproduction.encoders import DROPOUT, HIDDEN_SIZE, MAX_POSITIONS, EncoderOutput, TokenEmbedding


class RecurrentDecoder(nn.Module):
    """An RNN initialized from the first encoder's pooled state, with separate attention over each encoder."""

    def __init__(self, encoder_count: int, rnn_class: type[nn.GRU | nn.LSTM] = nn.GRU, layer_count: int = 1) -> None:
        super().__init__()
        self.cell = rnn_class(HIDDEN_SIZE, HIDDEN_SIZE, layer_count, batch_first=True)
        self.queries = nn.Linear(HIDDEN_SIZE, encoder_count * HIDDEN_SIZE)
        self.join = nn.Linear((encoder_count + 1) * HIDDEN_SIZE, HIDDEN_SIZE)

    def forward(self, decoder_inputs: Tensor, encoder_outputs: Sequence[EncoderOutput]) -> Tensor:
        initial_state = encoder_outputs[0].pooled.to(decoder_inputs.dtype).repeat(self.cell.num_layers, 1, 1)
        rnn_state = (initial_state, initial_state) if isinstance(self.cell, nn.LSTM) else initial_state
        states, _ = self.cell(decoder_inputs, rnn_state)
        context_vectors = [
            (query @ output.states.mT).masked_fill(~output.mask[:, None], -torch.inf).softmax(-1) @ output.states
            for query, output in zip(self.queries(states).split(HIDDEN_SIZE, -1), encoder_outputs, strict=True)
        ]
        projected: Tensor = self.join(torch.cat([states, *context_vectors], -1))
        return nn.functional.layer_norm(projected, [HIDDEN_SIZE])


class TransformerDecoder(nn.Module):
    def __init__(self, encoder_count: int) -> None:
        super().__init__()
        layer = nn.TransformerDecoderLayer(
            HIDDEN_SIZE, 4, 2 * HIDDEN_SIZE, dropout=0, batch_first=True, norm_first=True
        )
        self.place = TokenEmbedding(MAX_POSITIONS)
        self.layers = nn.TransformerDecoder(layer, 2, nn.LayerNorm(HIDDEN_SIZE))

    def forward(self, decoder_inputs: Tensor, encoder_outputs: Sequence[EncoderOutput]) -> Tensor:
        length = decoder_inputs.shape[1]
        states: Tensor = self.layers(
            decoder_inputs + self.place.weight[1 : length + 1],
            torch.cat([output.states for output in encoder_outputs], 1),
            tgt_mask=nn.Transformer.generate_square_subsequent_mask(length, decoder_inputs.device),
            memory_key_padding_mask=~torch.cat([output.mask for output in encoder_outputs], 1),
        )
        return states


class PooledStateDecoder(nn.Module):
    """Returns the first encoder's normalized pooled state, for classification."""

    def __init__(self, encoder_count: int) -> None:
        super().__init__()

    def forward(self, decoder_inputs: Tensor, encoder_outputs: Sequence[EncoderOutput]) -> Tensor:
        return nn.functional.layer_norm(encoder_outputs[0].pooled[:, None], [HIDDEN_SIZE])


@dataclass(frozen=True)
class Architecture:
    # The encoder factory of each view, which takes the vocabulary size.
    encoders: Mapping[str, Callable[[int], nn.Module]]
    # The decoder factory, which takes the encoder count.
    decoder: Callable[[int], nn.Module] = RecurrentDecoder


_LSTM_DECODER = partial(RecurrentDecoder, rnn_class=nn.LSTM)
ARCHITECTURES = {
    "attendgru": Architecture({"code": encoders.RecurrentEncoder}),
    "ast-attendgru": Architecture({"code": encoders.RecurrentEncoder, "flat-tree": encoders.RecurrentEncoder}),
    "ast-attendgru-fc": Architecture(
        {
            "code": encoders.RecurrentEncoder,
            "flat-tree": encoders.RecurrentEncoder,
            "context": encoders.FileContextEncoder,
        }
    ),
    "graph2seq": Architecture({"code": encoders.RecurrentEncoder, "graph": encoders.GraphEncoder}),
    "code2seq": Architecture({"paths": encoders.PathEncoder}, _LSTM_DECODER),
    "codenn": Architecture({"code": encoders.EmbeddingEncoder}, _LSTM_DECODER),
    "deepcom": Architecture(
        dict.fromkeys(("code", "flat-tree"), partial(encoders.RecurrentEncoder, rnn_class=nn.LSTM)), _LSTM_DECODER
    ),
    "transformer": Architecture({"code": encoders.TransformerEncoder}, TransformerDecoder),
    "bilstm": Architecture(
        {"code": partial(encoders.BidirectionalEncoder, layer_count=2)}, partial(_LSTM_DECODER, layer_count=2)
    ),
    "bilstm-classifier": Architecture(
        {"tokens": partial(encoders.BidirectionalEncoder, layer_count=1)}, PooledStateDecoder
    ),
}


class Network(nn.Module):
    def __init__(
        self, architecture: Architecture, vocabulary_sizes: Mapping[str, int], target_vocabulary_size: int
    ) -> None:
        super().__init__()
        self.encoders = nn.ModuleDict(
            {view: architecture.encoders[view](size) for view, size in vocabulary_sizes.items()}
        )
        self.embed = TokenEmbedding(target_vocabulary_size)
        self.core = architecture.decoder(len(vocabulary_sizes))
        self.output = nn.Sequential(nn.Dropout(DROPOUT), nn.Linear(HIDDEN_SIZE, target_vocabulary_size))

    def encode(self, token_ids_by_view: Mapping[str, Tensor]) -> list[EncoderOutput]:
        return [encoder(token_ids_by_view[view]) for view, encoder in self.encoders.items()]

    def decode(
        self, encoder_outputs: Sequence[EncoderOutput], decoder_inputs: Tensor, positions: Tensor | tuple[slice, int]
    ) -> Tensor:
        """Return the next-token logits at `positions`, a mask or an index into `decoder_inputs`."""
        logits: Tensor = self.output(self.core(self.embed(decoder_inputs), encoder_outputs)[positions])
        return logits.float()
