"""The properties of a programming language that the rules and the comment parsers depend on."""

from dataclasses import dataclass
from typing import Literal

# The tool whose conventions a language's doc comments follow.
DocTool = Literal["doxygen", "godoc", "javadoc", "jsdoc", "markdown", "rustdoc", "sphinx", "xmldoc"]


@dataclass(frozen=True, slots=True, kw_only=True)
class LanguageTraits:
    """Each language module declares one. Other code tests these, and never a language's name."""

    doc_tool: DocTool
    # Documentation is a string literal inside the body.
    has_docstrings: bool = False
    # Types may be omitted, and an argument's properties are looked up at run time.
    has_optional_types: bool = False
    # `void` in a signature declares that there is no result.
    has_void_type: bool = False
    # False where integers stand for truth values.
    has_boolean_type: bool = True
    # A function's body may be a bare expression, which is its result.
    has_expression_bodies: bool = False
    # A parameter may be a destructuring pattern, and a function may read undeclared arguments.
    has_destructuring: bool = False
    # False where a caller may pass more or fewer arguments than the signature declares.
    checks_argument_count: bool = True
    # An annotation may replace the function with one that has another signature.
    has_decorators: bool = False
    # There are `#define` macros, and headers that declare functions apart from their definitions.
    has_header_files: bool = False
    # A `partial` declaration may be completed in another file.
    has_partial_declarations: bool = False
    # A type's members may be declared in other files than the type.
    has_open_types: bool = False
    # A method may implement an interface without naming it.
    has_implicit_interfaces: bool = False
    # An item is public only if every `mod` declaration on its path is.
    has_module_declarations: bool = False
    # False where a function's name starts with its module's, as in `store_load`.
    has_namespaces: bool = True
