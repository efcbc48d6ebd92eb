"""The node types and conventions by which each language's examples are read."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from engine.parsing.languages import LANGUAGES_BY_NAME
from engine.parsing.languages.base import Language
from engine.patterns import compile_lazily

# How an import names code: a dotted file path, a directory, a manifest's package as a whole, or only types.
ModuleSystem = Literal["file", "directory", "package", "type"]


@dataclass(frozen=True, kw_only=True, eq=False)
class CallGrammar:
    language: Language
    module_system: ModuleSystem
    # By node type, the fields of the qualifier and the name.
    members: Mapping[str, tuple[str, str]]
    # By node type, the field of the callee. The empty string means that the node is also in `members`.
    calls: Mapping[str, str]
    # By node type, the field of the instantiated type.
    constructions: Mapping[str, str] = field(default_factory=dict)
    # By node type, the fields of the variable and its value.
    bindings: Mapping[str, tuple[str, str]]
    import_types: frozenset[str] = frozenset()
    # The name of the file that declares a package, and a pattern that captures the package's name in it.
    manifest: tuple[str, re.Pattern[bytes]] | None = None
    # Matches text that is replaced with spaces before parsing.
    ignored_text: re.Pattern[str] | None = None
    # Matches a signature whose last parameter takes any number of arguments.
    variadic_signature: re.Pattern[str] = re.compile(r"\.\.\.")
    # One call that returns several values may supply all the arguments of another.
    spreads_results: bool = False
    # A function that is declared elsewhere may be called as a method of a type.
    has_extension_methods: bool = False
    # A function may be called without an import or a qualifier.
    has_global_functions: bool = False
    # Modules and types of the standard library, which an example uses without an import.
    standard_names: frozenset[str] = frozenset()
    # Methods that every value may have.
    standard_members: re.Pattern[str] = re.compile(r"__(?!enter__)\w+")


PYTHON = CallGrammar(
    language=LANGUAGES_BY_NAME["python"],
    module_system="file",
    members={"attribute": ("object", "attribute")},
    calls={"call": "function"},
    bindings={"assignment": ("left", "right"), "named_expression": ("name", "value")},
    import_types=frozenset(["import_statement", "import_from_statement"]),
    variadic_signature=compile_lazily(r"(?!)"),
)
_JAVASCRIPT = CallGrammar(
    language=LANGUAGES_BY_NAME["javascript"],
    module_system="package",
    members={"member_expression": ("object", "property")},
    calls={"call_expression": "function"},
    constructions={"new_expression": "constructor"},
    bindings={"variable_declarator": ("name", "value"), "assignment_expression": ("left", "right")},
    import_types=frozenset(["import_statement", "variable_declarator"]),
    manifest=("package.json", compile_lazily(rb'"name"\s*:\s*"([^"]+)"')),
    standard_names=frozenset(
        [
            *("Object", "Array", "Map", "Set", "Promise", "Error", "Date", "Math", "Number", "String", "Boolean"),
            *("Buffer", "URL", "Event", "Image", "Audio", "Request", "Response", "WebSocket", "EventEmitter"),
            *("EventTarget", "Worker", "File", "Blob", "RegExp", "Symbol", "Function", "JSON"),
        ]
    ),
    standard_members=compile_lazily(r"call|apply|bind|then|catch|finally|default|hasOwnProperty|length"),
)
_TYPESCRIPT = replace(_JAVASCRIPT, language=LANGUAGES_BY_NAME["typescript"])
_JAVA = CallGrammar(
    language=LANGUAGES_BY_NAME["java"],
    module_system="type",
    members={"field_access": ("object", "field"), "method_invocation": ("object", "name")},
    calls={"method_invocation": ""},
    constructions={"object_creation_expression": "type"},
    bindings=dict.fromkeys(("variable_declarator", "formal_parameter", "resource"), ("name", "value")),
    import_types=frozenset(["import_declaration"]),
    standard_names=frozenset(
        [
            *("String", "List", "Map", "Set", "Arrays", "Collections", "Objects", "Optional", "Stream", "Files"),
            *("Path", "Paths", "File", "System", "Math", "Thread", "Duration", "Instant", "TimeUnit", "Executors"),
            *("Pattern", "Logger", "LoggerFactory", "Assert", "Date", "Calendar", "Class", "Object", "Integer"),
            *("Long", "Double", "Boolean", "Character", "Number", "Enum", "Runtime", "Process", "Iterator", "Future"),
            *("Comparator", "Collection", "Queue", "Timer", "Random", "Socket", "Locale", "Properties", "Collectors"),
        ]
    ),
    standard_members=compile_lazily(r"this|super|length"),
)
_CSHARP = CallGrammar(
    language=LANGUAGES_BY_NAME["csharp"],
    module_system="type",
    members={"member_access_expression": ("expression", "name"), "qualified_name": ("qualifier", "name")},
    calls={"invocation_expression": "function"},
    constructions={"object_creation_expression": "type"},
    bindings={"variable_declarator": ("name", "value"), "parameter": ("name", "value")},
    import_types=frozenset(["using_directive"]),
    variadic_signature=compile_lazily(r"\bparams\b"),
    has_extension_methods=True,
    standard_names=frozenset(
        [
            *("String", "List", "Dictionary", "Console", "File", "Path", "Directory", "Task", "Math", "Convert"),
            *("Encoding", "Environment", "Thread", "Type", "Array", "Enum", "Guid", "Uri", "Stream", "Process"),
            *("DateTime", "TimeSpan", "Timer", "Random", "Debug", "Trace", "Monitor", "Assembly", "Enumerable"),
        ]
    ),
    standard_members=compile_lazily(r"Should\w*|HasFlag|ConfigureAwait|Value|HasValue"),
)
_GO = CallGrammar(
    language=LANGUAGES_BY_NAME["go"],
    module_system="directory",
    members={"selector_expression": ("operand", "field"), "qualified_type": ("package", "name")},
    calls={"call_expression": "function"},
    constructions={"composite_literal": "type"},
    bindings={
        "short_var_declaration": ("left", "right"),
        "var_spec": ("name", "value"),
        "parameter_declaration": ("name", "value"),
    },
    import_types=frozenset(["import_spec"]),
    manifest=("go.mod", compile_lazily(rb"(?m)^module\s+(\S+)")),
    spreads_results=True,
    standard_names=frozenset(
        [
            *("fmt", "log", "os", "io", "net", "http", "url", "time", "sync", "atomic", "errors", "strings"),
            *("bytes", "context", "json", "xml", "sort", "math", "rand", "flag", "testing", "sql", "tls", "path"),
            *("filepath", "bufio", "regexp", "reflect", "runtime", "template", "exec", "signal", "slices", "maps"),
            *("binary",),
        ]
    ),
)
_RUST = CallGrammar(
    language=LANGUAGES_BY_NAME["rust"],
    module_system="package",
    members={
        "field_expression": ("value", "field"),
        "scoped_identifier": ("path", "name"),
        "scoped_type_identifier": ("path", "name"),
    },
    calls={"call_expression": "function"},
    constructions={"struct_expression": "name"},
    bindings={"let_declaration": ("pattern", "value"), "parameter": ("pattern", "value")},
    import_types=frozenset(["use_declaration"]),
    manifest=("Cargo.toml", compile_lazily(rb'\[package\][^\[]*?\bname\s*=\s*"([^"]+)"')),
    # The marker of a hidden line, and the `!` of the macros whose arguments are expressions.
    ignored_text=compile_lazily(r"(?m)^[ \t]*+#(?= |$)|(?:(?<=assert)|(?<=assert_eq)|(?<=assert_ne)|(?<=println))!"),
    has_extension_methods=True,
    standard_names=frozenset(
        [
            "Vec",
            "String",
            "Box",
            "Arc",
            "Rc",
            "Option",
            "Result",
            "HashMap",
            "Duration",
            "File",
            "Path",
            "Default",
            "Mutex",
        ]
    ),
    standard_members=compile_lazily(r"(?:try_)?(?:from|into)\w*|default|to_\w+|as_\w+|clone\w*|borrow\w*|eq|ne|\w*cmp"),
)
_CPP = CallGrammar(
    language=LANGUAGES_BY_NAME["cpp"],
    module_system="type",
    members={"field_expression": ("argument", "field"), "qualified_identifier": ("scope", "name")},
    calls={"call_expression": "function"},
    constructions={"new_expression": "type"},
    bindings={
        "init_declarator": ("declarator", "value"),
        "declaration": ("declarator", "value"),
        "parameter_declaration": ("declarator", "value"),
    },
    has_global_functions=True,
    standard_names=frozenset(["std", "boost"]),
)
_C = replace(_CPP, language=LANGUAGES_BY_NAME["c"])

# The standard names of every language. A repository may declare its own type with one of them.
STANDARD_NAMES = frozenset().union(*(grammar.standard_names for grammar in (_JAVASCRIPT, _JAVA, _CSHARP, _RUST)))

# By language name, and by the other labels that a code block may have.
GRAMMARS_BY_LABEL = {
    label: grammar
    for grammar, aliases in (
        (PYTHON, "py python3 py3 pycon pycon3 ipython ipython3"),
        (_JAVASCRIPT, "js jsx mjs cjs node"),
        (_TYPESCRIPT, "ts tsx"),
        (_JAVA, ""),
        (_CSHARP, "cs c#"),
        (_GO, "golang"),
        (_RUST, "rs ignore no_run should_panic"),
        (_CPP, "c++ cc cxx"),
        (_C, ""),
    )
    for label in (grammar.language.name, *aliases.split())
}
