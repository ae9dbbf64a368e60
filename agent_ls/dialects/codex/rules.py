"""Codex's rules for commands and hosts: `rules/*.rules`, and `[rules]` in requirements.toml.

A rules file is Starlark. It is parsed and never run: only constants, names and loops are followed.
"""

import ast
import shlex
import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from agent_ls.dialects.restrictions import SHORTEN, Restrictions, TooManyRules
from agent_ls.rules.rule import Rule
from agent_ls.rules.sandbox_rules import host_rule
from agent_ls.rules.tool_rule import SHELL_TOOL, CallPattern, ToolRule
from agent_ls.util.json_values import items, section, strings
from agent_ls.util.jsonc import Json
from agent_ls.util.text import one_line

_PARAMETERS = {
    "prefix_rule": ("pattern", "decision", "match", "not_match", "justification"),
    "network_rule": ("host", "protocol", "decision", "justification"),
}
_MAX_STEPS = 500_000
_NOT_PLAIN = "Write it as prefix_rule calls with plain lists of words."


def restrictions_in_rules(text: str, path: Path) -> Restrictions:
    """Translates a `.rules` file. Raises ValueError if it cannot be parsed."""
    reader = _Reader(Restrictions(path))
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            module = ast.parse(text)
        for statement in module.body:
            try:
                reader.read([statement])
            except TooManyRules:
                reader.found.skip(f"the rules from line {statement.lineno} on", SHORTEN)
                break
    except SyntaxError as error:
        raise ValueError(f"{error.msg} (at line {error.lineno or 1})") from None
    except (RecursionError, MemoryError):
        raise ValueError("it is too large, or nested too deeply") from None
    reader.found.unapplied[:] = dict.fromkeys(reader.found.unapplied)
    return reader.found


def restrictions_in_config(content: Json, path: Path) -> Restrictions:
    """Translates `rules.prefix_rules` in a TOML file."""
    found, entries = Restrictions(path), section(content, "rules").get("prefix_rules", [])
    for number, entry in enumerate(entries if isinstance(entries, list) else [None], 1):
        tokens = section(entry).get("pattern")
        pattern = isinstance(tokens, list) and [
            section(token).get("token") or section(token).get("any_of") for token in tokens
        ]
        try:
            _add(found, "prefix_rule", {"decision": None} | section(entry) | {"pattern": pattern})
        except ValueError as error:
            found.skip(f"entry {number} of rules.prefix_rules", str(error))
        except TooManyRules:
            found.skip(f"rules.prefix_rules from entry {number} on", SHORTEN)
            break
    return found


class _Reader:
    """Follows the statements of one rules file."""

    def __init__(self, found: Restrictions) -> None:
        self.found = found
        self._names: dict[str, Any] = {}
        self._steps = 0

    def read(self, statements: Sequence[ast.stmt]) -> None:
        for statement in statements:
            try:
                self._follow(statement)
            except ValueError as error:
                # A name that it may have changed must not keep its old value.
                for node in self._nodes(statement):
                    if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
                        self._names.pop(node.id, None)
                if not _only_assigns_or_allows(statement):
                    self.found.skip(f"the statement at line {statement.lineno}", str(error))

    def _follow(self, statement: ast.stmt) -> None:
        self._count(1)
        match statement:
            case ast.Assign([ast.Name(name)], value):
                self._names[name] = self._value(value)
            case ast.AugAssign(ast.Name(name), ast.Add(), value):
                self._extend(name, self._value(value))
            case ast.For(ast.Name(name), iterated, body):
                if not isinstance(values := self._value(iterated), list):
                    raise ValueError(_NOT_PLAIN)
                for value in values:
                    self._names[name] = value
                    self.read(body)
            case ast.Expr(ast.Call(ast.Name(name), args, keywords)) if name in _PARAMETERS:
                nodes = dict(zip(_PARAMETERS[name], args, strict=False))
                nodes |= {keyword.arg or "**": keyword.value for keyword in keywords}
                if "**" in nodes:
                    raise ValueError(_NOT_PLAIN)
                needed = nodes.keys() & {"pattern", "host", "decision"}
                values = {key: self._value(nodes[key]) for key in needed}
                _add(self.found, name, values | {"justification": self._text(nodes)})
            # That function narrows which full paths a rule covers. Here it covers them all.
            case ast.Expr(ast.Constant() | ast.Call(ast.Name("host_executable"))):
                pass
            case _:
                raise ValueError(_NOT_PLAIN)
        # The arguments that we skip, such as `match`, can have calls of their own.
        if isinstance(statement, ast.Expr) and sum(map(_may_act, self._nodes(statement))) > 1:
            raise ValueError(_NOT_PLAIN)

    def _extend(self, name: str, more: Any) -> None:
        old = self._names.get(name)
        if not (type(old) is type(more) and isinstance(old, str | list)):
            raise ValueError(_NOT_PLAIN)
        self._count(len(old))
        # A list grows in place, and so under its other names too.
        self._names[name] += more

    def _nodes(self, statement: ast.stmt) -> list[ast.AST]:
        nodes = list(ast.walk(statement))
        self._count(len(nodes))
        return nodes

    def _text(self, nodes: dict[str, ast.expr]) -> Any:
        """Returns the justification, if it is plain. A rule holds without one."""
        try:
            return self._value(nodes["justification"])
        except (KeyError, ValueError):
            return ""

    def _value(self, node: ast.expr) -> Any:
        self._count(1)
        match node:
            case ast.Constant(value):
                return value
            case ast.List(elements) | ast.Tuple(elements):
                return [self._value(element) for element in elements]
            case ast.Name(name) if name in self._names:
                value = self._names[name]
                self._count(len(value) if isinstance(value, str | list) else 0)
                return value
            case ast.BinOp(left, ast.Add(), right):
                one, other = self._value(left), self._value(right)
                if type(one) is type(other) and isinstance(one, str | list):
                    return one + other
        raise ValueError(_NOT_PLAIN)

    def _count(self, steps: int) -> None:
        self._steps += steps
        if self._steps > _MAX_STEPS:
            raise RecursionError


def _only_assigns_or_allows(statement: ast.stmt) -> bool:
    """Returns whether a statement that we cannot follow surely adds no restriction by itself."""
    acting = filter(_may_act, ast.walk(statement))
    return all(isinstance(node, ast.Call) and _allows(node) for node in acting)


def _may_act(node: ast.AST) -> bool:
    """Returns whether the node may add a rule, change a list in place, or cut a loop short."""
    match node:
        case ast.Call(ast.Attribute(attr="format" | "join")):
            return False
        case ast.Subscript(ctx=context) | ast.Attribute(ctx=context):
            return not isinstance(context, ast.Load)
    return isinstance(node, ast.Call | ast.AugAssign | ast.Break | ast.Continue)


def _allows(call: ast.Call) -> bool:
    if not (isinstance(call.func, ast.Name) and call.func.id == "prefix_rule"):
        return False
    named = (keyword.value for keyword in call.keywords if keyword.arg in ("decision", None))
    is_plain = not any(isinstance(arg, ast.Starred) for arg in call.args)
    return is_plain and all(
        isinstance(decision, ast.Constant) and decision.value == "allow"
        for decision in (*call.args[1:2], *named)
    )


def _add(found: Restrictions, function: str, values: Json) -> None:
    """Adds one rule, unless it allows. Raises ValueError with advice, or TooManyRules."""
    decision = values.get("decision", "allow")
    if decision == "allow":
        return
    if decision not in ("forbidden", "deny", "prompt", "prompt-user"):
        raise ValueError('Its decision should be "allow", "prompt" or "forbidden".')
    if function == "network_rule":
        found.count([values.get("host")])
        rule = _host_rule(values.get("host"))
    else:
        pattern = items(values.get("pattern"))
        choices = [item if isinstance(item, list) else [item] for item in pattern]
        found.count(word for words in choices for word in words or [""])
        rule = _prefix_rule(choices)
    why = one_line("".join(strings([values.get("justification")])), 1000)
    rules = found.ask if decision.startswith("prompt") else found.deny
    rules.append(replace(rule, source=found.path, justification=why))


def _prefix_rule(choices: list[list[Any]]) -> Rule:
    if not choices or not all(words and len(strings(words)) == len(words) for words in choices):
        raise ValueError("Its pattern should be a list of words, or of lists of words.")
    text = one_line(" ".join("|".join(map(shlex.quote, words)) for words in choices), 500)
    calls = CallPattern((SHELL_TOOL,), prefix=tuple(map(tuple, choices)))
    return ToolRule(f"prefix_rule({text})", "", None, calls=calls)


def _host_rule(host: Any) -> Rule:
    name = host if isinstance(host, str) else ""
    try:
        return host_rule("network_rule", name.partition(":")[0] if name.count(":") == 1 else name)
    except ValueError as error:
        raise ValueError(f"Its host {error}.") from None
