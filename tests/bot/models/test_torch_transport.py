"""The torch transport on the CPU, with a bigram model that is loaded from a directory."""

import pytest
import tokenizers
import torch
import transformers

from bot.model_loading.lazy_generator import LazyGenerator
from bot.models.chat_completions import CONTEXT_FAILURE
from bot.models.time_budget import TimeBudget
from bot.models.torch_transport import TorchTransport
from engine.types.chat import ChatFailure, ChatReply, ChatRequest

NEXT_WORDS = {"unknown": "unknown", "end": "end", "question": "answer", "answer": "end"}
CHAT_TEMPLATE = "{{ messages[0].content }}"


def save_model(directory, chat_template=CHAT_TEMPLATE):
    ids = {word: index for index, word in enumerate(NEXT_WORDS)}
    tokenizer = tokenizers.Tokenizer(tokenizers.models.WordLevel(ids, "unknown"))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, eos_token="end", pad_token="end", chat_template=chat_template
    ).save_pretrained(directory)
    sizes = {"vocab_size": 4, "hidden_size": 4, "intermediate_size": 4, "max_position_embeddings": 32}
    config = transformers.LlamaConfig(**sizes, num_hidden_layers=0, num_attention_heads=1, eos_token_id=ids["end"])
    model = transformers.LlamaForCausalLM(config)
    model.model.embed_tokens.weight.data = torch.eye(4)
    model.lm_head.weight.data = torch.eye(4)[:, [ids[word] for word in NEXT_WORDS.values()]].contiguous()
    model.save_pretrained(directory)


def create_transport(directory, budget=None):
    return TorchTransport(LazyGenerator("cpu", str(directory)).load_backend, str(directory), budget)


def send_texts(transport, *texts):
    return [result for _, result in transport.iterate_results([ChatRequest("Reply", text) for text in texts])]


def test_each_request_has_its_own_result(tmp_path):
    save_model(tmp_path)
    long_prompt_result, endless_result, reply = send_texts(create_transport(tmp_path), "a " * 40, "go", "question")
    assert long_prompt_result == CONTEXT_FAILURE
    assert "reply reached the output limit" in endless_result.cause
    assert reply == ChatReply("answer", input_tokens=2, output_tokens=2)


@pytest.mark.parametrize("seconds", [0, 1e-4])
def test_time_budget_ends_generation(tmp_path, seconds):
    save_model(tmp_path)
    results = send_texts(create_transport(tmp_path, TimeBudget(seconds)), "go", "question")
    assert ["timeout" in result.cause for result in results] == [True, True]


def test_model_without_a_chat_template_or_weights_fails_every_request(tmp_path):
    assert "cannot load" in send_texts(create_transport(tmp_path), "question")[0].cause
    save_model(tmp_path, chat_template=None)
    assert send_texts(create_transport(tmp_path), "a", "b") == [ChatFailure("the model has no chat template")] * 2


def test_bundled_model_is_not_loaded():
    transport = TorchTransport(pytest.fail, "", None)
    assert send_texts(transport, "question") == [ChatFailure("the bundled model cannot judge")]


def test_identity_changes_with_the_weights(tmp_path):
    identity = create_transport(tmp_path).identity
    save_model(tmp_path)
    assert create_transport(tmp_path).identity != identity
