from dataclasses import replace

from engine.parsing.languages import javascript

TYPESCRIPT = replace(
    javascript.JAVASCRIPT,
    name="typescript",
    has_type_arguments=True,
    traits=replace(javascript.JAVASCRIPT.traits, has_void_type=True, checks_argument_count=True),
    grammar=("tree_sitter_typescript", "language_typescript"),
    query_text=javascript.QUERY
    + "[(function_signature) (method_signature) (abstract_method_signature) (function_type)] @function",
)
TYPESCRIPT_MODULE = replace(TYPESCRIPT, declare=javascript.declare_in_module)
TSX = replace(TYPESCRIPT, grammar=("tree_sitter_typescript", "language_tsx"))
