"""Render a documented function in each comment style, from a model that records which lines each tag owns."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Entry:
    name: str
    # The first line follows the tag. An empty string is a blank line.
    lines: tuple[str, ...]


@dataclass(frozen=True)
class CommentStyle:
    path: str
    # Formats with `comment` and `parameters`.
    template: str
    parameter: str
    margin: str
    head: str
    reference: str
    next_section: tuple[str, ...]
    heading: tuple[str, ...] = ()
    continuation_indent: str = "    "
    tail: str = ""
    example: tuple[str, ...] = ("```", "{head}sample", "```")

    def render_entry(self, entry):
        first_line, *later_lines = entry.lines
        lines = [self.head.format(entry.name) + first_line, *(self.continuation_indent + line for line in later_lines)]
        return ("\n".join(lines) + self.tail).split("\n")

    def render_file(self, parameter_names, prose_lines, entries, *, has_next_section, is_spaced):
        blocks = [self.render_entry(entry) for entry in entries]
        list_lines = [line for block in blocks for line in (["", *block] if is_spaced else block)]
        lines = list(prose_lines)
        if entries:
            lines += ["", *self.heading, *(list_lines[1:] if is_spaced else list_lines)]
        if has_next_section:
            lines += ["", *self.next_section]
        return self.template.format(
            comment="\n".join((self.margin + line).rstrip() for line in lines),
            parameters=", ".join(self.parameter.format(name) for name in parameter_names),
        )


PYTHON = 'def run({parameters}):\n    """\n{comment}\n    """\n    return work()\n'
SCRIPT = "/**\n{comment}\n */\nfunction run({parameters}) {{ return work(); }}\n"
C = "/**\n{comment}\n */\nint run({parameters}) {{ return work(); }}\n"
JAVA = "class A {{\n/**\n{comment}\n */\nint run({parameters}) {{ return work(); }}\n}}\n"
CSHARP = "class A {{\n{comment}\nint Run({parameters}) {{ return Work(); }}\n}}\n"
RUST = "{comment}\nfn run({parameters}) -> u8 {{ work() }}\n"
LITERAL_BLOCK = ("For instance::", "", "    {head}sample")
STYLES = {
    "javadoc": CommentStyle(
        "A.java", JAVA, "int {}", " * ", "@param {} ", "{{@code {}}}", ("@return a total",),
        example=("<pre>", "{head}sample", "</pre>"),
    ),
    "jsdoc": CommentStyle("a.js", SCRIPT, "{}", " * ", "@param {{number}} {} ", "`{}`", ("@returns a total",)),
    "jsdoc-type-last": CommentStyle("a.js", SCRIPT, "{}", " * ", "@param {} {{number}} ", "`{}`", ("@see other",)),
    "tsdoc": CommentStyle("a.ts", SCRIPT, "{}: number", " * ", "@param {} - ", "`{}`", ("@remarks Slow.",)),
    "doxygen": CommentStyle(
        "a.cpp", C, "int {}", " * ", "\\param[in] {} ", "\\p {}", ("\\note Slow.",),
        example=("\\code", "{head}sample", "\\endcode"),
    ),
    "kernel-doc": CommentStyle("a.c", C, "int {}", " * ", "@{}: ", "@{}", ("Context: Any.",)),
    "xml": CommentStyle(
        "A.cs", CSHARP, "int {}", "/// ", '<param name="{}">', '<paramref name="{}"/>', ("<remarks>Slow.</remarks>",),
        continuation_indent="", tail="</param>", example=("<example>", "{head}sample</param>", "</example>"),
    ),
    "sphinx": CommentStyle(
        "a.py", PYTHON, "{}", "    ", ":param {}: ", "``{}``", (":return: A total.",), example=LITERAL_BLOCK
    ),
    "google": CommentStyle(
        "a.py", PYTHON, "{}", "    ", "    {} (int): ", "`{}`", ("Note:", "    Slow."), ("Args:",), " " * 8,
        example=LITERAL_BLOCK,
    ),
    "numpy": CommentStyle(
        "a.py", PYTHON, "{}", "    ", "{} : int\n    ", "`{}`", ("Notes", "-----", "Slow."),
        ("Parameters", "----------"), example=(">>> work()", "1"),
    ),
    "rustdoc": CommentStyle(
        "a.rs", RUST, "{}: u8", "/// ", "* `{}` - ", "`{}`", ("# Panics", "", "Never."), ("# Arguments", ""), "  "
    ),
}  # fmt: skip
