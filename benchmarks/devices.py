"""The language model on each device, and plain transformers `generate` on CUDA. Needs an NVIDIA GPU."""

import time
from collections.abc import Sequence

import torch
import transformers
from peft import LoraConfig, get_peft_model, set_peft_model_state_dict
from safetensors.torch import load_file

from benchmarks.common import create_parser
from bot.cache import ADAPTER_PATH
from bot.model_loading.lazy_generator import LazyGenerator, get_base_model_directory
from engine.drafting.prompt import build_literal_prompt
from engine.generation.base_model import LORA_SCALE
from engine.generation.protocol import MAX_NEW_TOKENS
from engine.training.router import sample_functions

COMPARED_COUNT = 200
BASELINE_BATCH_SIZES = (128, 512)


def measure_baseline(prompts: Sequence[str]) -> None:
    """Print the throughput of `generate` with the adapter merged, in float16, stopping at a newline."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(get_base_model_directory(), padding_side="left")
    tokenizer.pad_token = tokenizer.convert_ids_to_tokens(0)
    weights = load_file(ADAPTER_PATH)
    rank = next(len(weight) for name, weight in weights.items() if "lora_A" in name)
    model = get_peft_model(
        transformers.AutoModelForCausalLM.from_pretrained(get_base_model_directory(), dtype=torch.float16),
        LoraConfig(r=rank, lora_alpha=rank * LORA_SCALE, target_modules="all-linear"),
    )
    set_peft_model_state_dict(model, weights)
    model = model.merge_and_unload().cuda()
    # cuDNN's attention plans again for each sequence length, which would flatter docverb.
    torch.backends.cuda.enable_cudnn_sdp(False)
    options = {"max_new_tokens": MAX_NEW_TOKENS, "eos_token_id": tokenizer.encode("\n"), "pad_token_id": 0}
    model.generate(**tokenizer(prompts[:2], return_tensors="pt", padding=True).to("cuda"), **options)
    for batch_size in BASELINE_BATCH_SIZES:
        started = time.perf_counter()
        for offset in range(0, len(prompts), batch_size):
            inputs = tokenizer(prompts[offset : offset + batch_size], return_tensors="pt", padding=True).to("cuda")
            tokenizer.batch_decode(model.generate(**inputs, **options)[:, inputs["input_ids"].shape[1] :])
        rate = len(prompts) / (time.perf_counter() - started)
        print(f"transformers generate, batches of {batch_size}: {rate:.0f} drafts a second")


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("--devices", nargs="+", default=["cuda", "cpu"])
    arguments = parser.parse_args()
    samples = sample_functions(arguments.corpus, "test", 4000)
    prompts = [build_literal_prompt(function, ()) for _, sample in samples for function in sample]
    compared_prompts = prompts[:: max(len(prompts) // COMPARED_COUNT, 1)][:COMPARED_COUNT]
    drafts_by_device = {}
    for device in arguments.devices:
        generator = LazyGenerator(device)
        runs = {"loading": prompts[:1], "ten": prompts[:10], "compared": compared_prompts}
        for label, batch in (runs | ({"all": prompts} if device == "cuda" else {})).items():
            started = time.perf_counter()
            drafts = [generation.text for generation in generator.generate(batch)]
            seconds = time.perf_counter() - started
            print(f"{device}, {label}: {len(batch)} drafts in {seconds:.2f} s, {len(batch) / seconds:.0f} a second")
            if batch is compared_prompts:
                drafts_by_device[device] = drafts
    identical_count = sum(len(set(drafts)) == 1 for drafts in zip(*drafts_by_device.values(), strict=True))
    print(f"identical on every device: {identical_count} of {len(compared_prompts)}")
    if "cuda" in arguments.devices:
        print(f"{torch.cuda.get_device_name()}: at most {torch.cuda.max_memory_allocated() >> 20} MB")
        measure_baseline(prompts)


if __name__ == "__main__":
    main()
