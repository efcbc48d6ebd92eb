"""Side by side with pydoclint on checking, and with transformers' `generate` on drafting. Needs pydoclint."""

import sys
import tempfile
import time
from pathlib import Path

from benchmarks.common import create_parser
from benchmarks.timing import DOCVERB, read_python_sources, run_git, time_command, write_files
from bot.model_loading.lazy_generator import LazyGenerator, get_base_model_directory, get_converted_model_directory
from engine.classifiers.model_store import ModelStore
from engine.drafting import routing
from engine.drafting.retrieval import RetrievalIndex
from engine.drafting.summarizers import SummarizerInput
from engine.parsing.extraction import extract_functions
from engine.training.router import sample_functions

# Prints the seconds that generating took, loading left out.
BASELINE = """
import sys, time, torch, transformers
directory, dtype, count = sys.argv[1:]
model = transformers.AutoModelForCausalLM.from_pretrained(directory, dtype=getattr(torch, dtype))
started = time.perf_counter()
for prompts in torch.randint(300, 9000, (int(count), 169)).split(20):
    mask = torch.ones_like(prompts)
    model.generate(prompts, attention_mask=mask, min_new_tokens=12, max_new_tokens=12, do_sample=False)
open("seconds", "w").write(str(time.perf_counter() - started))
"""


def _format_ratio(own_timing: float, peer_timing: float) -> str:
    return f"({peer_timing / own_timing:.1f} times as fast)"


def time_baseline(directory: Path, dtype: str, count: int) -> tuple[float, float]:
    """Return the seconds of the whole process, and of generating alone."""
    whole = time_command([sys.executable, "-c", BASELINE, get_base_model_directory(), dtype, str(count)], directory)
    return whole.seconds, float((directory / "seconds").read_text())


def compare_check(directory: Path, count: int) -> None:
    command = [*DOCVERB, "check", "."]
    with tempfile.TemporaryDirectory() as cache:
        caches = [Path(cache, str(index)) for index in range(3)]
        own_timing = sorted(time_command(command, directory, DOCVERB_CACHE=path) for path in caches)[1]
        print(f"check on an unchanged tree: {time_command(command, directory, runs=3, DOCVERB_CACHE=caches[0])}")
    peer_timing = time_command(
        [Path(sys.executable).with_name("pydoclint"), "--style=sphinx", "--quiet", "."],
        directory,
        runs=3,
        accept=(0, 1),
    )
    print(
        f"check, {count} files: {own_timing}; pydoclint: {peer_timing}",
        _format_ratio(own_timing.seconds, peer_timing.seconds),
    )


def compare_ten_drafts(directory: Path, sources) -> str:
    """Summarize ten real functions from ten files, and return the baseline's fastest dtype."""
    functions = [f for source in sources[::20] for f in extract_functions(source)[-1:] if f.body][:10]
    assert len(functions) == 10
    command = [*DOCVERB, "summarize", *(f"{function.path}:{function.line}" for function in functions)]
    first, own_timing = time_command(command, directory), time_command(command, directory, runs=3)
    peer_timing = {dtype: time_baseline(directory, dtype, 10) for dtype in ("float32", "bfloat16")}
    fastest = min(peer_timing, key=lambda dtype: peer_timing[dtype][1])
    seconds = min(whole for whole, _ in [*peer_timing.values(), time_baseline(directory, fastest, 10)])
    print(
        f"ten drafts: {own_timing} ({first} with no index); baseline: {seconds:.2f} s",
        _format_ratio(own_timing.seconds, seconds),
    )
    return fastest


def compare_throughput(directory: Path, corpus: Path, dtype: str) -> None:
    ensemble, inputs = routing.SummarizerEnsemble.load(ModelStore(), LazyGenerator("cpu")), []
    for functions, selected in sample_functions(corpus, "test", 200):
        index = RetrievalIndex(functions)
        inputs += [SummarizerInput.create(function, index, ModelStore()) for function in selected]
    routing.draft_summaries(inputs[:2], ensemble)
    started = time.perf_counter()
    routing.draft_summaries(inputs[:200], ensemble)
    own_timing, peer_timing = (time.perf_counter() - started) / 200, time_baseline(directory, dtype, 200)[1] / 200
    print(
        f"200 drafts: {1000 * own_timing:.0f} ms each; baseline in {dtype}: {1000 * peer_timing:.0f} ms",
        _format_ratio(own_timing, peer_timing),
    )


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("--no-drafts", action="store_true")
    arguments = parser.parse_args()
    sources = read_python_sources(arguments.copies, "nltk/nltk")
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        write_files(directory, {source.path: source.data for source in sources})
        run_git(directory, "init")
        compare_check(directory, len(sources))
        if not arguments.no_drafts:
            get_converted_model_directory()
            compare_throughput(directory, arguments.corpus, compare_ten_drafts(directory, sources))


if __name__ == "__main__":
    main()
