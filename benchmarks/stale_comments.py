"""Comments that their authors updated with the code: the old one should be flagged, and the new one not."""

import json
from collections import Counter

from benchmarks.common import create_parser, format_share
from engine.text.tokenization import CODE_NAME, IDENTIFIER
from engine.types.source import Source
from tests.support.in_memory import review_file


def create_source(comment: str, code: str) -> Source:
    lines = "".join(f"   * {line}\n" for line in comment.replace("*/", "* /").split("\n"))
    return Source("Example.java", f"class Example {{\n  /**\n{lines}   */\n{code}\n}}\n".encode())


def names_removed_identifier(comment: str, old_code: str, new_code: str) -> bool:
    """The simple baseline."""
    removed = set(IDENTIFIER.findall(old_code)) - set(IDENTIFIER.findall(new_code))
    mentioned = CODE_NAME.findall(comment) + comment.split()[1:2] * comment.startswith("@param")
    return not removed.isdisjoint(mentioned)


def main() -> None:
    arguments = create_parser(__doc__, data=True).parse_args()
    counts: Counter[tuple[str, str]] = Counter()
    for row in map(json.loads, (arguments.data / "stale-comments.jsonl").read_text().splitlines()):
        old, new, old_code, new_code = (row[key] for key in ("old_comment", "new_comment", "old_code", "new_code"))
        flags_old = bool(review_file(create_source(old, old_code), create_source(old, new_code)))
        flags_updated = bool(review_file(create_source(old, old_code), create_source(new, new_code)))
        flags_earlier_update = bool(review_file(create_source(new, old_code), create_source(new, new_code)))
        outcomes = {
            "cases": True,
            "old comment": flags_old,
            "updated with the change": flags_updated,
            "updated before it": flags_earlier_update,
        }
        outcomes |= {
            f"baseline, {name}": names_removed_identifier(c, old_code, new_code)
            for name, c in (("old", old), ("updated", new))
        }
        counts.update(
            (group, name) for group in ("all", row["comment_type"]) for name, is_true in outcomes.items() if is_true
        )
    for group, name in sorted(counts, key=lambda key: (key[0] != "all", key)):
        if name != "cases" and (group == "all" or name == "old comment"):
            print(f"{group}, {name}: {format_share(counts[group, name], counts[group, 'cases'])}")


if __name__ == "__main__":
    main()
