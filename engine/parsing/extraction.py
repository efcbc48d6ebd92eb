"""Extract the functions of a source file."""

from bisect import bisect_left
from collections.abc import Sequence

from tree_sitter import Node

from engine.parsing.comment_attachment import Span
from engine.parsing.comment_groups import share_accessor_docs, share_group_docs
from engine.parsing.languages import c
from engine.parsing.languages.base import Declaration, get_text
from engine.parsing.syntax_file import MAX_NESTING, TOO_DEEP_REASON, SyntaxFile, get_span
from engine.patterns import compile_lazily
from engine.types.source import Source, UnreadableError, decode
from engine.types.symbol import Function, InsertionPoint

_PARAMETER_TAG = compile_lazily(r"@(?:param|arg|argument)\b")
_INDENT = compile_lazily(rb"[ \t]+")
_TYPE_COMMENT = compile_lazily(rb"#\s*type:\s*\(")


def extract_functions(source: Source) -> list[Function]:
    """Return the functions of `source` in order, including declarations without a body."""
    return FunctionExtractor(SyntaxFile(source)).extract_functions()


def _list_ancestors(root: Node, node: Node) -> list[Node]:
    """Return the ancestors of `node`, innermost first, in one descent: each `Node.parent` starts from the root."""
    ancestors: list[Node] = []
    current: Node | None = root
    while current is not None and current != node:
        ancestors.append(current)
        if len(ancestors) > MAX_NESTING:
            raise UnreadableError(TOO_DEEP_REASON)
        current = current.child_with_descendant(node)
    return ancestors[::-1]


def _contains_offset(spans: Sequence[Span], offset: int) -> bool:
    index = bisect_left(spans, (offset + 1,))
    return index > 0 and offset < spans[index - 1][1]


class FunctionExtractor:
    def __init__(self, file: SyntaxFile) -> None:
        self._file = file
        self._nodes = sorted(file.captures.get("function", []), key=get_span)
        closures = file.captures.get("closure", []) + [node for node in self._nodes if node.child_by_field_name("body")]
        self._closure_spans = sorted(map(get_span, closures))
        if file.language.traits.has_header_files:
            # The grammars end a `#define` at a comment, and parse its remaining lines as code.
            directives = [match.span() for match in c.DIRECTIVE.finditer(file.data) if b"\n" in match[0]]
            self._nodes = [node for node in self._nodes if not _contains_offset(directives, node.start_byte)]
        # The offset and column of the previous insertion point.
        self._previous_position = (0, 0)

    def extract_functions(self) -> list[Function]:
        file = self._file
        functions = []
        for node in self._nodes:
            declaration = file.language.declare(node, _list_ancestors(file.root, node))
            if declaration and get_text(declaration.name):
                function = self._create_function(node, declaration)
                if not declaration.requires_parameter_tag or (function.doc and _PARAMETER_TAG.search(function.doc.raw)):
                    functions.append(function)
        if file.language.traits.doc_tool == "doxygen" and (b"@{" in file.data or b"\\{" in file.data):
            functions = share_group_docs(functions, file.comments.get_blocks())
        return share_accessor_docs(functions)

    def _create_function(self, node: Node, declaration: Declaration) -> Function:
        file, comments = self._file, self._file.comments
        start = file.find_declaration_start(declaration.first)
        end = declaration.end_byte or node.end_byte
        body_start = declaration.body.start_byte if declaration.body else end
        attachment = comments.attach(start, declaration.name, max(declaration.name.start_byte, node.start_byte))
        doc, header_end = attachment.doc, body_start
        if docstring := file.docstrings.get(node):
            doc, header_end = comments.create_doc(*get_span(docstring), docstring.start_point.row), docstring.end_byte
        closures = self._closure_spans
        nested_spans = closures[bisect_left(closures, (body_start,)) : bisect_left(closures, (end,))]
        body = file.get_code(body_start, end)
        if file.language.traits.has_docstrings and declaration.body:
            insertion_point = self._find_docstring_insertion_point(node, body_start)
        else:
            insertion_point = self._create_insertion_point(attachment.insertion_offset)
        # A header that did not parse may have lost its modifiers.
        has_header_error = node.has_error and any(
            child.has_error for child in node.children if child != declaration.body
        )
        return Function(
            path=file.path,
            language=file.language.name,
            traits=file.language.traits,
            name=get_text(declaration.name).strip("'\""),
            scope=tuple(declaration.scope),
            role=declaration.kind,
            line=declaration.name.start_point.row + 1,
            start_line=file.get_line_number(start),
            end_line=file.get_line_number(end - 1),
            annotations=" ".join(map(get_text, declaration.annotations)),
            signature=" ".join(file.get_code(start, body_start, map(get_span, declaration.annotations)).split()),
            body=body or ("pass" if docstring else ""),
            own_body=file.get_code(body_start, end, nested_spans) if nested_spans else body,
            parameters=tuple(declaration.parameters),
            result=declaration.result,
            bases=tuple(declaration.bases),
            public=declaration.public and not has_header_error,
            override=declaration.override,
            test=declaration.test,
            doc=doc,
            has_non_doc_comment=declaration.described
            or attachment.has_description
            or (not declaration.body and comments.has_trailing_comment(start, end)),
            ignored_rules=comments.find_ignored_rules(attachment.start, file.get_line_end(header_end)),
            insertion_point=insertion_point,
        )

    def _create_insertion_point(self, offset: int) -> InsertionPoint:
        line_start = self._file.get_line_start(offset)
        # Continuing from the previous position keeps a line with many functions linear.
        is_same_line = line_start <= self._previous_position[0] <= offset
        start, column = self._previous_position if is_same_line else (line_start, 0)
        column += len(decode(self._file.data[start:offset]))
        self._previous_position = (offset, column)
        indent = _INDENT.match(self._file.data, line_start, offset)
        return InsertionPoint(self._file.get_line_number(offset), column, decode(indent[0]) if indent else "")

    def _find_docstring_insertion_point(self, node: Node, body_start: int) -> InsertionPoint:
        """Return the position directly under the header, above any comment except a PEP 484 type comment."""
        file = self._file
        colon = next((child for child in node.children if child.type == ":"), node)
        header, body = self._create_insertion_point(node.start_byte), self._create_insertion_point(body_start)
        if body.line == file.get_line_number(colon.start_byte):
            return InsertionPoint(body.line, body.column, header.indent + ("\t" if "\t" in header.indent else "    "))
        comment_spans = file.comments.find_spans(colon.start_byte, body_start)
        type_comment_starts = (start for start, end in comment_spans if _TYPE_COMMENT.match(file.data, start, end))
        return InsertionPoint(file.get_line_number(next(type_comment_starts, colon.start_byte)) + 1, 0, body.indent)
