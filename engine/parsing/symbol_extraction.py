"""Extract a source file's types, fields, modules and imports, and the comments that no declaration owns."""

import zlib
from collections.abc import Iterator, Sequence
from posixpath import basename
from typing import Any

from tree_sitter import Node

from engine.parsing.comment_attachment import Span
from engine.parsing.languages.base import get_text
from engine.parsing.languages.symbols.base import SymbolDeclaration
from engine.parsing.syntax_file import MAX_NESTING, TOO_DEEP_REASON, SyntaxFile, get_span
from engine.patterns import compile_lazily
from engine.types.source import UnreadableError
from engine.types.symbol import Doc, Field, Function, Import, InlineComment, Module, Symbol, Type

_MAX_CODE_BYTES = 400
# The undocumented members of a large table or object literal are data. They are not extracted past this count.
_MAX_SYMBOLS = 20_000
_DOC_MARKER = compile_lazily(rb"/\*[*!](?!\*)|//[/!](?!/)")
_LICENSE = compile_lazily(rb"(?i)copyright|licen[sc]e")
_TEST_ANNOTATION = compile_lazily(r"cfg\((?:all\()?test\b")
_FOLLOWING_LINES = compile_lazily(rb"\s*+(?:[^\n]++\n?){0,3}")
_MACRO_LINE_COMMENT = compile_lazily(rb"""(?:[^"'/\n]++|"[^"\n]*+"|'[^'\n]*+'|/(?![/*]))*+(//[^\n]*+)""")
_PACKAGE_CLAUSE = compile_lazily(rb"\npackage ")
# Sphinx's attribute comment.
_ATTRIBUTE_COMMENT = b"#:"


class SymbolExtractor:
    def __init__(self, file: SyntaxFile, functions: Sequence[Function]) -> None:
        self._file = file
        self._functions = functions
        self._common_fields: dict[str, Any] = {
            "path": file.path,
            "language": file.language.name,
            "traits": file.language.traits,
        }
        self._blocks = file.comments.list_blocks()
        self._blocks_by_last_line = {file.get_line_number(end - 1): (start, end) for start, end in self._blocks}

    def extract_symbols(self) -> tuple[list[Symbol], list[Import]]:
        """Return every symbol that is not a function, and the imports."""
        symbols: list[Symbol] = []
        imports: list[Import] = []
        # A wrapped function or a record is already extracted as a function, which keeps the comment.
        function_docs = {function.doc for function in self._functions}
        for declaration, scope, is_test in self._iterate_declarations(imports):
            doc, ignored_rules = self._find_doc(declaration)
            if doc in function_docs:
                doc = None
            if doc or len(symbols) < _MAX_SYMBOLS:
                symbols.append(self._create_symbol(declaration, scope, doc, ignored_rules, is_test=is_test))
        find_module_docstring = self._file.language.symbol_grammar.find_module_docstring
        if find_module_docstring and (docstring := find_module_docstring(self._file.root)):
            symbols.append(self._create_file_module(get_span(docstring)))
        return [*symbols, *self._iterate_unowned_comments([*self._functions, *symbols])], imports

    def _iterate_declarations(self, imports: list[Import]) -> Iterator[tuple[SymbolDeclaration, tuple[str, ...], bool]]:
        """Yield each declaration with its scope and whether it is test code, and append the imports to `imports`."""
        grammar = self._file.language.symbol_grammar
        pending: list[tuple[Node, SymbolDeclaration | None, tuple[str, ...], bool]] = [
            (self._file.root, None, (), False)
        ]
        while pending:
            container, owner, scope, is_in_test = pending.pop()
            if len(scope) > MAX_NESTING:
                raise UnreadableError(TOO_DEEP_REASON)
            for node in container.named_children:
                if node.type in grammar.containers:
                    pending.append((node, owner, scope, is_in_test))
                elif declare := grammar.declarers.get(node.type):
                    for declaration in declare(node, owner):
                        if isinstance(declaration, Import):
                            imports.append(declaration)
                            continue
                        own_scope = scope if declaration.scope is None else tuple(declaration.scope)
                        is_test = is_in_test or any(
                            _TEST_ANNOTATION.search(get_text(a)) for a in declaration.annotations
                        )
                        yield declaration, own_scope, is_test
                        if declaration.body:
                            # As in a function's scope, a C++ namespace is left out.
                            names = () if declaration.construct == "namespace" else (get_text(declaration.name),)
                            pending.append((declaration.body, declaration, (*own_scope, *names), is_test))

    def _create_doc(self, span: Span) -> Doc:
        return self._file.comments.create_doc(*span, self._file.get_line_number(span[0]) - 1)

    def _find_doc(self, declaration: SymbolDeclaration) -> tuple[Doc | None, tuple[str, ...]]:
        """Return the documentation of `declaration`, and the rules that its `docverb: ignore` directives name."""
        file, comments = self._file, self._file.comments
        start, end = file.find_declaration_start(declaration.first), declaration.node.end_byte
        header_end = declaration.body.start_byte if declaration.body else end - 1
        # A declaration without a name in front, such as `typedef struct { ... } name`, has its members there.
        attachment = comments.attach(start, declaration.name, min(declaration.name.start_byte, header_end))
        doc = attachment.doc
        if declaration.docstring:
            doc, header_end = self._create_doc(get_span(declaration.docstring)), declaration.docstring.end_byte
        elif file.language.traits.has_docstrings:
            block = self._blocks_by_last_line.get(file.get_line_number(start) - 1)
            if block and attachment.start <= block[0] and file.data.startswith(_ATTRIBUTE_COMMENT, block[0]):
                doc = self._create_doc(block)
        if doc is None and declaration.kind == "field" and (span := self._find_trailing_comment(declaration)):
            doc = self._create_doc(span)
        return doc, comments.find_ignored_rules(attachment.start, file.get_line_end(header_end))

    def _find_trailing_comment(self, declaration: SymbolDeclaration) -> Span | None:
        comments, node = self._file.comments, declaration.node
        if declaration.construct != "macro":
            return comments.find_trailing_doc(node.end_byte)
        # A `#define` node includes its line terminator and its comment. The grammar lexes `//` as part of the value.
        if line_comment := _MACRO_LINE_COMMENT.match(self._file.data, declaration.name.end_byte, node.end_byte):
            return line_comment.span(1)
        return next(iter(comments.find_spans(declaration.name.end_byte, node.end_byte)[-1:]), None)

    def _get_code(self, start: int, end: int, excluded_spans: Sequence[Span] = ()) -> str:
        end = min(end, max([start, *(span_end for _, span_end in excluded_spans)]) + _MAX_CODE_BYTES)
        return " ".join(self._file.get_code(start, end, excluded_spans).split())

    def _create_symbol(
        self,
        declaration: SymbolDeclaration,
        scope: tuple[str, ...],
        doc: Doc | None,
        ignored_rules: tuple[str, ...],
        *,
        is_test: bool,
    ) -> Symbol:
        file, node = self._file, declaration.node
        start = declaration.first.start_byte
        header_end = declaration.body.start_byte if declaration.body and declaration.kind != "field" else node.end_byte
        fields: dict[str, Any] = {
            **self._common_fields,
            "name": get_text(declaration.name).strip("'\""),
            "scope": scope,
            "line": file.get_line_number(declaration.name.start_byte),
            "start_line": file.get_line_number(start),
            "end_line": file.get_line_number(max(node.end_byte - 1, start)),
            "doc": doc,
            "annotations": " ".join(map(get_text, declaration.annotations)),
            "signature": self._get_code(start, header_end, [get_span(node) for node in declaration.annotations]),
            "public": declaration.public,
            "test": is_test,
            "ignored_rules": ignored_rules,
        }
        if declaration.kind == "module":
            return Module(**fields)
        fields |= {"construct": declaration.construct, "parameters": tuple(declaration.parameters)}
        if declaration.kind == "type":
            checksum = zlib.crc32(memoryview(file.data)[start : node.end_byte])
            return Type(**fields, bases=tuple(declaration.bases), checksum=checksum)
        value = self._get_code(*get_span(declaration.value)) if declaration.value else ""
        if doc and declaration.construct == "macro":
            comment = " ".join(doc.raw.split())
            value, fields["signature"] = (code.removesuffix(comment).rstrip() for code in (value, fields["signature"]))
        return Field(**fields, type=declaration.type[:_MAX_CODE_BYTES], value=value)

    def _create_file_module(self, span: Span) -> Module:
        doc = self._create_doc(span)
        return Module(
            **self._common_fields,
            name=basename(self._file.path).partition(".")[0],
            scope=(),
            line=doc.line,
            start_line=doc.line,
            end_line=self._file.get_line_number(span[1] - 1),
            doc=doc,
            ignored_rules=self._find_ignored_rules(span),
        )

    def _find_ignored_rules(self, span: Span) -> tuple[str, ...]:
        """Return the rules that a directive names in the comment at `span`, or on the line above it."""
        line_start = self._file.get_line_start(span[0])
        return self._file.comments.find_ignored_rules(self._file.get_line_start(max(line_start - 1, 0)), span[1])

    def _iterate_unowned_comments(self, symbols: Sequence[Symbol]) -> Iterator[Symbol]:
        file = self._file
        owned_lines = {
            line
            for doc in {symbol.doc for symbol in symbols if symbol.doc}
            for line in range(doc.line, doc.line + doc.raw.count("\n") + 1)
        }
        # The last one starts first. A symbol moves to `enclosing` when the comments reach its first line.
        upcoming = sorted((s for s in symbols if s.kind != "field"), key=lambda symbol: -symbol.start_line)
        enclosing: list[Symbol] = []
        for start, end in self._blocks:
            line = file.get_line_number(start)
            while upcoming and upcoming[-1].start_line <= line:
                enclosing.append(upcoming.pop())
            while enclosing and enclosing[-1].end_line < line:
                enclosing.pop()
            if line in owned_lines or (not enclosing and _LICENSE.search(file.data, start, end) and line < 10):
                continue
            is_doc = _DOC_MARKER.match(file.data, start) or _PACKAGE_CLAUSE.match(file.data, end)
            if is_doc and (not enclosing or enclosing[-1].kind == "module"):
                yield self._create_file_module((start, end))
            else:
                yield self._create_inline_comment((start, end), enclosing[-1] if enclosing else None)

    def _create_inline_comment(self, span: Span, owner: Symbol | None) -> InlineComment:
        file, doc = self._file, self._create_doc(span)
        code_start, code_end = file.get_line_start(span[0]), span[1]
        if not file.data[code_start : span[0]].strip():
            following_lines = _FOLLOWING_LINES.match(file.data, span[1], span[1] + _MAX_CODE_BYTES)
            code_start, code_end = following_lines.span() if following_lines else span
        return InlineComment(
            **self._common_fields,
            name=owner.name if owner else "",
            scope=owner.scope if owner else (),
            line=doc.line,
            start_line=doc.line,
            end_line=file.get_line_number(max(code_end, span[1]) - 1),
            doc=doc,
            signature=self._get_code(code_start, code_end),
            test=bool(owner and owner.test),
            ignored_rules=(*(owner.ignored_rules if owner else ()), *self._find_ignored_rules(span)),
        )
