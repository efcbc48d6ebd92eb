"""Types, fields, modules, inline comments, imports and page blocks are extracted with their documentation."""

import json

import pytest

from engine.comments.prose import mask_comment_markers
from engine.parsing.files import extract_symbols
from engine.parsing.serialization import deserialize_file, serialize_file
from engine.types.source import Source
from tests.support.cli import dedent_code

# By path: the source, and each documented symbol as "kind qualified-name: documentation".
CASES = {
    "Pool.java": (
        """
        import java.util.List;
        /** A pool. */
        public class Pool extends Base {
            /** The limit. */
            static final int LIMIT = 30_000;
            int size; // In use.
            enum Mode { /** Fair. */ FAIR, FAST }
            void open() {
                // Start empty.
                size = 0;
            }
        }
        """,
        [
            *("type Pool: A pool.", "field Pool.LIMIT: The limit.", "field Pool.size: In use."),
            *("field Pool.Mode.FAIR: Fair.", "inline Pool.open: Start empty."),
        ],
    ),
    "pool.py": (
        '''
        """Pools."""
        from .base import Base
        #: The limit.
        LIMIT = 30_000
        class Pool(Base):
            """A pool."""
            size: int = 0
            """In use."""
            def __init__(self):
                self.idle = []  # Unused.
        ''',
        [
            *("module pool: Pools.", "field LIMIT: The limit.", "type Pool: A pool."),
            *("field Pool.size: In use.", "field Pool.idle: Unused."),
        ],
    ),
    "pool.h": (
        """
        #define LIMIT 30000 ///< The limit.
        #define FLOOR 1 /**< The floor. */
        /** A pool. */
        typedef struct {
            int size; /**< In use. */
            /** Idle. */
            char *idle;
        } pool_t;
        enum mode { FAIR, ///< Fair.
            FAST };
        """,
        [
            *("field LIMIT: The limit.", "field FLOOR: The floor.", "type pool_t: A pool."),
            *("field pool_t.size: In use.", "field pool_t.idle: Idle.", "field mode.FAIR: Fair."),
        ],
    ),
    "pool.hpp": (
        """
        namespace net {
        /// A pool.
        template <class T> class Pool : public Base<T> {
            /// The limit.
            static constexpr int LIMIT = 30000;
            /// An alias.
            using Items = std::vector<T>;
        };
        }
        """,
        ["type Pool: A pool.", "field Pool.LIMIT: The limit.", "type Pool.Items: An alias."],
    ),
    "pool.go": (
        """
        // Package pool lends.
        package pool
        // Pool lends.
        type Pool struct {
            Base
            Size int // In use.
        }
        const (
            // LIMIT bounds.
            LIMIT = 30_000
        )
        """,
        [
            "module pool: Package pool lends.",
            "type Pool: Pool lends.",
            "field Pool.Size: In use.",
            "field LIMIT: LIMIT bounds.",
        ],
    ),
    "pool.rs": (
        """
        //! Pools.
        /// A pool.
        #[derive(Debug)]
        pub struct Pool {
            /// In use.
            size: u32,
        }
        impl Pool {
            /// The limit.
            const LIMIT: u32 = 30_000;
        }
        """,
        ["module pool: Pools.", "type Pool: A pool.", "field Pool.size: In use.", "field Pool.LIMIT: The limit."],
    ),
    "Pool.cs": (
        """
        namespace Net {
            /// A pool.
            public class Pool : Base {
                /// The limit.
                public int LIMIT { get; set; } = 30_000;
            }
        }
        """,
        ["type Pool: A pool.", "field Pool.LIMIT: The limit."],
    ),
    "pool.ts": (
        """
        /** Options. */
        export interface Options {
            /** In use. */
            size?: number;
        }
        /** The limit. */
        export const LIMIT = 30_000;
        """,
        ["type Options: Options.", "field Options.size: In use.", "field LIMIT: The limit."],
    ),
    "pool.js": (
        """
        /** A pool. */
        class Pool extends Base {
            constructor() {
                /** In use. */
                this.size = 0;
            }
        }
        /** The limit. */
        Pool.LIMIT = 30_000;
        """,
        ["type Pool: A pool.", "field Pool.size: In use.", "field Pool.LIMIT: The limit."],
    ),
}


def parse_text(path, text):
    return extract_symbols(Source(path, dedent_code(text).encode()))


@pytest.mark.parametrize("path", CASES)
def test_symbols_have_their_documentation_and_values(path):
    text, expected = CASES[path]
    file = parse_text(path, text)
    documented = [symbol for symbol in file.symbols if symbol.doc]
    assert [f"{s.kind} {s.qualified_name}: {mask_comment_markers(s.doc).strip()}" for s in documented] == expected
    assert file.symbols_by_name["LIMIT"][0].value.replace("_", "") == "30000"


@pytest.mark.parametrize("path", CASES)
def test_line_endings_and_byte_order_mark_change_no_symbol(path):
    data = dedent_code(CASES[path][0]).encode()
    windows_file = extract_symbols(Source(path, b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n")))
    assert windows_file.symbols == extract_symbols(Source(path, data)).symbols


@pytest.mark.parametrize(("path", "text"), [*((path, case[0]) for path, case in CASES.items()), ("a.md", "# A\n\nB\n")])
def test_file_survives_serialization(path, text):
    file = parse_text(path, text)
    restored = deserialize_file(file.source, json.loads(json.dumps(serialize_file(file))))
    assert (restored.symbols, list(restored.imports)) == (file.symbols, list(file.imports))


def list_blocks(path, text):
    return [
        (block.line, block.construct, block.code_language, block.doc.raw) for block in parse_text(path, text).symbols
    ]


def test_markdown_blocks_keep_their_lines_and_omit_history():
    text = "Intro\n\n```py\nrun()\n```\n\n| a |\n|---|\n| b |\n\n## Migrating\n\nOld.\n\n## Use\n"
    assert list_blocks("guide.md", text) == [
        (1, "paragraph", "", "Intro"),
        (4, "code", "py", "run()"),
        (7, "paragraph", "", "| a |"),
        (9, "paragraph", "", "| b |"),
        (15, "heading", "", "## Use"),
    ]


def test_rst_blocks_keep_their_lines():
    assert list_blocks("guide.rst", "Use\n===\n\nCall::\n\n    run()\n\n.. code:: java\n\n   stop();\n") == [
        (1, "heading", "", "Use"),
        (4, "paragraph", "", "Call::"),
        (6, "code", "", "    run()"),
        (8, "paragraph", "", ".. code:: java"),
        (10, "code", "java", "   stop();"),
    ]
