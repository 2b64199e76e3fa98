"""Reads GLSL's declarations, statements and expressions, and writes them with doubles as words."""

import re
from collections import ChainMap
from collections.abc import Callable
from typing import NamedTuple, TypeVar

from glarray._kernels.emulation import values
from glarray._kernels.emulation.values import SPELLING, Value

Item = TypeVar("Item")

_QUALIFIERS = frozenset(["const", "precise", "in", "out", "inout", "shared", "highp"])
_LEVELS = "||,^^,&&,|,^,&,== !=,< > <= >=,<< >>,+ -,* / %"  # from the loosest
_PRECEDENCE = {op: level for level, ops in enumerate(_LEVELS.split(",")) for op in ops.split()}
_ASSIGNMENTS = frozenset(["=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>="])
_PREFIXES = frozenset(["-", "+", "!", "~", "++", "--"])
_OTHER_DOUBLES = re.compile(r"dvec[34]|dmat\w+")


class _Signature(NamedTuple):
    result: str
    parameters: list[str]


class Translator:
    """Translates a shader's top-level definitions, in order."""

    def __init__(self) -> None:
        # A definition that has none of these names needs no change.
        self.wide_names = {*SPELLING, "packDouble2x32", "unpackDouble2x32"}
        self._variables: ChainMap[str, str] = ChainMap()
        self._functions: dict[str, _Signature] = {}  # a struct's constructor too
        self._structs: dict[str, dict[str, str]] = {}
        self._result = ""  # of the function being read
        self._tokens: list[str] = []  # in reverse, so that the next is cheap to take

    def definition(self, tokens: list[str]) -> str:
        """A function, a struct or global variables."""
        self._tokens = ["", "", *reversed(tokens)]
        if self._accept("struct"):
            return self._struct()
        written, kind = self._type()
        if self._tokens[-2] == "(":
            return self._function(written, kind)
        text = self._declarators(written, kind)
        self.wide_names.update(name for name, kind in self._variables.items() if self._has(kind))
        return text

    def _has(self, kind: str) -> bool:
        """Whether a type has doubles in it."""
        return kind.replace("[]", "") in self.wide_names

    # Tokens.

    def _accept(self, token: str) -> bool:
        return self._tokens[-1] == token and bool(self._tokens.pop())

    def _expect(self, token: str) -> None:
        if not self._accept(token):
            raise values.unsupported(f"the syntax at {' '.join(self._tokens[:-12:-1])!r}")

    def _listed(self, read: Callable[[], Item], end: str) -> list[Item]:
        items = []
        while not self._accept(end):
            items.append(read())
            self._accept(",")
        return items

    # Declarations.

    def _brackets(self) -> list[str]:
        """The sizes after an array's type or name."""
        sizes = []
        while self._accept("["):
            sizes.append(f"[{''.join(size.text for size in self._listed(self._value, ']'))}]")
        return sizes

    def _type(self) -> tuple[str, str]:
        """A type with its qualifiers, as it is to be written, and the type that it was."""
        qualifiers = []
        while self._tokens[-1] in _QUALIFIERS:
            qualifiers.append(self._tokens.pop())
        kind, sizes = self._tokens.pop(), self._brackets()
        if _OTHER_DOUBLES.fullmatch(kind):
            raise values.unsupported(kind)
        if kind in SPELLING:  # a call is no constant, and integers are precise anyway
            qualifiers = [word for word in qualifiers if word not in ("const", "precise")]
        written = " ".join([*qualifiers, SPELLING.get(kind, kind)]) + "".join(sizes)
        return written, kind + "[]" * len(sizes)

    def _declarator(self, kind: str) -> str:
        name, sizes = self._tokens.pop(), self._brackets()
        kind += "[]" * len(sizes)
        initial = f" = {values.converted(self._value(), kind)}" if self._accept("=") else ""
        self._variables[name] = kind
        return name + "".join(sizes) + initial

    def _declarators(self, written: str, kind: str) -> str:
        return f"{written} {', '.join(self._listed(lambda: self._declarator(kind), ';'))};"

    def _parameter(self) -> str:
        written, kind = self._type()
        return f"{written} {self._declarator(kind)}"

    def _struct(self) -> str:
        name = self._tokens.pop()
        self._expect("{")
        self._variables = self._variables.new_child()
        members = self._listed(lambda: self._declarators(*self._type()), "}")
        fields = self._structs[name] = dict(self._variables.maps[0])
        self._variables = self._variables.parents
        self._functions[name] = _Signature(name, list(fields.values()))
        self.wide_names.add(name)
        return f"struct {name} {{ {' '.join(members)} }};"

    def _function(self, written: str, result: str) -> str:
        name, self._result = self._tokens.pop(), result
        self._expect("(")
        self._variables = self._variables.new_child()
        parameters = self._listed(self._parameter, ")")
        kinds = list(self._variables.maps[0].values())
        self._functions[name] = _Signature(result, kinds)
        if any(map(self._has, [result, *kinds])):
            self.wide_names.add(name)
        body = self._statement()
        self._variables = self._variables.parents
        return f"{written} {name}({', '.join(parameters)}) {body}"

    # Statements.

    def _statement(self) -> str:
        word = self._tokens[-1]
        if word.startswith("#") or word in (";", "else", "do", "break", "continue", "discard"):
            return self._tokens.pop()  # what follows it is read as a statement of its own
        if word in ("{", "for"):
            self._variables = self._variables.new_child()
            text = self._block() if word == "{" else self._loop()
            self._variables = self._variables.parents
            return text
        if word in ("if", "while", "switch"):
            return f"{self._tokens.pop()} {self._primary().text} {self._statement()}"
        if word in ("case", "default"):
            return f"{self._tokens.pop()} {self._joined(':')}:"
        if self._accept("return"):
            results = self._listed(self._value, ";")
            return f"return {''.join(values.converted(x, self._result) for x in results)};"
        following = self._tokens[-2]
        if word.isidentifier() and following.isidentifier():
            return self._declarators(*self._type())
        return f"{self._joined(';')};"

    def _block(self) -> str:
        self._expect("{")
        body = "\n".join(self._listed(self._statement, "}"))
        return "{\n    " + body.replace("\n", "\n    ") + "\n}"

    def _loop(self) -> str:
        self._expect("for")
        self._expect("(")
        head = f"{self._statement()} {self._joined(';')}; {self._joined(')')}"
        return f"for ({head}) {self._statement()}"

    def _joined(self, end: str) -> str:
        return ", ".join(value.text for value in self._listed(self._value, end))

    # Expressions.

    def _value(self) -> Value:
        value = self._binary(0)
        if self._accept("?"):
            first = self._value()
            self._expect(":")
            choices = first, self._value()
            kind = values.widest(choices) or first.type
            texts = [values.converted(choice, kind) for choice in choices]
            return Value(f"{value.text} ? {texts[0]} : {texts[1]}", kind)
        if self._tokens[-1] in _ASSIGNMENTS:
            return values.assignment(self._tokens.pop(), value, self._value())
        return value

    def _binary(self, loosest: int) -> Value:
        value = self._unary()
        while (level := _PRECEDENCE.get(self._tokens[-1], -1)) >= loosest:
            value = values.binary(self._tokens.pop(), value, self._binary(level + 1))
        return value

    def _unary(self) -> Value:
        if self._tokens[-1] in _PREFIXES:
            return values.unary(self._tokens.pop(), self._unary())
        value = self._primary()
        while True:
            if self._accept("["):
                value = values.subscript(value, self._joined("]"))
            elif self._accept("."):
                value = self._member(value, self._tokens.pop())
            elif self._tokens[-1] in ("++", "--"):
                if value.is_wide:
                    raise values.unsupported(self._tokens[-1])
                value = Value(value.text + self._tokens.pop())
            else:
                return value

    def _member(self, value: Value, name: str) -> Value:
        if value.is_wide:
            return values.swizzle(value, name)
        return Value(f"{value.text}.{name}", self._structs.get(value.type, {}).get(name, ""))

    def _primary(self) -> Value:
        token = self._tokens.pop()
        if token == "(":
            inner = self._value()
            self._expect(")")
            return inner._replace(text=f"({inner.text})")
        if not token.isidentifier():
            if not token[-1:].isalnum() and not token[:1].isdecimal():
                raise values.unsupported(f"the syntax at {token!r}")
            return values.literal(token)
        if _OTHER_DOUBLES.fullmatch(token):
            raise values.unsupported(token)
        if not self._accept("("):
            return Value(token, self._variables.get(token, ""))
        arguments = self._listed(self._value, ")")
        if token not in self._functions:
            return values.built_in(token, arguments)
        result, parameters = self._functions[token]
        listed = ", ".join(map(values.converted, arguments, parameters))
        return Value(f"{token}({listed})", result)
