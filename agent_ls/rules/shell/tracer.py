"""Follows a command line through its lists, branches and loops, without running it."""

import itertools
import os
import re
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from agent_ls.rules.programs.effect import Changes, Effect
from agent_ls.rules.programs.registry import changes_of, effect_of
from agent_ls.rules.shell import syntax
from agent_ls.rules.shell.command_line import MAX_PARSED_CHARS, SimpleCommand, Word, written_word
from agent_ls.rules.shell.expansion import SUBSTITUTIONS, Scope, expand, expand_value
from agent_ls.rules.shell.redirections import files_opened_by, plain_writes, replaces_input
from agent_ls.rules.shell.state import (
    Environment,
    State,
    first_state,
    merged,
    steers_programs,
    union,
)
from agent_ls.rules.shell.substitutions import (
    evaluates_code,
    output_of,
    variable_in,
    variables_set_by,
)
from agent_ls.rules.shell.syntax import Pipeline, Stage, source
from agent_ls.rules.shell.trace import Invocation, Trace
from agent_ls.rules.shell.wrappers import SHELLS, fills_in_code, inline_code, might_run, program
from agent_ls.util.system import shell

if TYPE_CHECKING:
    from tree_sitter import Node

# After this many commands, a loop's variable counts as unknown. After twice as many, we give up.
_MAX_STEPS = 3000
_MAX_WORDS = 50_000
_MAX_CPU_SECONDS = 5
_HARMLESS_PREFIX = re.compile(r"(LANG|LC_\w+|TZ|NO_COLOR|COLUMNS)=[\w./+-]*|(GIT_)?PAGER=(cat)?")
_BRANCHES = {"if_statement", "elif_clause", "else_clause", "case_statement", "case_item"}
_TEST_WORDS = {"[": {"!", "=", "==", "!="}, "[[": {"!", "=", "==", "!=", "&&", "||", "(", ")"}}
_UNKNOWN = (Word("", is_dynamic=True),)


class _Outcome(NamedTuple):
    """The states after a command, by whether it succeeded."""

    ok: list[State]
    failed: list[State]

    @classmethod
    def either(cls, states: list[State]) -> "_Outcome":
        return cls(states, states)

    @property
    def states(self) -> list[State]:
        return union(self.ok, self.failed)


class _TooLong(Exception):
    pass


def trace(line: str, root: Path, env: Environment) -> Trace:
    """Returns what the line may do when it starts in `root`. It reads the disk, so use a thread."""
    tracer = _Tracer(root, env)
    try:
        tracer.run_line(line, [first_state(root, env)])
    except (_TooLong, RecursionError):
        tracer.trace.is_complete = False
        tracer.trace.redirections += plain_writes(line, root, env)
    tracer.trace.is_complete &= shell().is_posix
    return tracer.trace


class _Tracer:
    """Fills in the trace of one line. A method takes the states before, and returns those after."""

    def __init__(self, root: Path, env: Environment) -> None:
        self.trace = Trace()
        self._root, self._env = root, env
        self._functions: dict[str, Node] = {}
        # The states at each `break`, `continue` and `return`.
        self._jumps: list[State] = []
        self._steps = self._words = self._nesting = self._feeding = 0
        self._changes, self._has_read = Changes.NONE, False
        self._deadline = time.thread_time() + _MAX_CPU_SECONDS

    def run_line(self, line: str, states: list[State]) -> _Outcome:
        if len(line) > MAX_PARSED_CHARS:
            self.trace.is_complete = False
            return _Outcome.either(states)
        root, is_reliable = syntax.checked_tree(line)
        self.trace.is_complete &= is_reliable
        return self._sequence(root.children, states)

    def _sequence(self, nodes: Sequence["Node"], states: list[State]) -> _Outcome:
        outcome, operator, start = _Outcome.either(states), ";", states
        for pipeline in syntax.pipelines(nodes):
            # What seems unreachable is still judged, since the disk can change before it runs.
            if operator == "&&":
                then = self._pipeline(pipeline, outcome.ok or outcome.failed or start)
                outcome = _Outcome(then.ok, union(outcome.failed, then.failed))
            elif operator == "||":
                then = self._pipeline(pipeline, outcome.failed or outcome.ok or start)
                outcome = _Outcome(union(outcome.ok, then.ok), then.failed)
            else:
                start = outcome.states or start
                outcome = self._pipeline(pipeline, start)
            if (operator := pipeline.operator) == "&":
                outcome = _Outcome.either(start)
        return outcome

    def _pipeline(self, pipeline: Pipeline, states: list[State]) -> _Outcome:
        outcomes = []
        for state in states:
            fed_by = None
            for stage in pipeline.stages:
                count = len(self.trace.invocations)
                outcomes.append(self._stage(stage, state, fed_by))
                last = self.trace.invocations[count:][-1:]
                is_simple = last and stage.node.type == "command" and not last[0].is_nested
                fed_by = last[0].expanded if is_simple else _UNKNOWN
        if len(pipeline.stages) != 1:
            # Each stage has a shell of its own.
            return _Outcome.either(states)
        ok, failed = union(*(o.ok for o in outcomes)), union(*(o.failed for o in outcomes))
        return _Outcome(failed, ok) if pipeline.is_negated else _Outcome(ok, failed)

    def _check_limits(self) -> None:
        is_late = time.thread_time() > self._deadline
        if self._steps > 2 * _MAX_STEPS or self._words > _MAX_WORDS or is_late:
            raise _TooLong

    def _stage(self, stage: Stage, state: State, fed_by: SimpleCommand | None) -> _Outcome:
        self._steps += 1
        self._check_limits()
        redirections, count = syntax.redirections_of(stage), len(self.trace.redirections)
        for redirection in redirections:
            self._redirect(redirection, state)
        may_not_start = len(self.trace.redirections) > count
        has_input = any(map(replaces_input, redirections))
        is_fed = has_input or fed_by is not None
        self._feeding += is_fed
        if stage.node.type == "command":
            outcome = self._command(stage, state, None if has_input else fed_by)
        else:
            outcome = self._compound(stage.node, state)
        self._feeding -= is_fed
        return _Outcome(outcome.ok, union(outcome.failed, [state] if may_not_start else []))

    def _compound(self, node: "Node", state: State) -> _Outcome:
        match node.type:
            case "subshell":
                self._sequence(node.children, [state])
            case "compound_statement" | "do_group" if node.children[0].type != "((":
                return self._sequence(node.children, [state])
            case kind if kind in _BRANCHES:
                return _Outcome.either(self._any_of(node, [state]))
            case "while_statement":
                return _Outcome.either(self._repeat(partial(self._any_of, node), [state]))
            case "for_statement":
                return _Outcome.either(self._for(node, state))
            case "variable_assignment" | "variable_assignments":
                return _Outcome.either([self._assign(node, state)])
            case "declaration_command" if re.match(r"export( +[A-Za-z_]|$)", source(node)):
                self.trace.alters_shell = True
                return _Outcome.either([self._assign(node, state)])
            case "test_command":
                self._test(node, state)
            case "redirected_statement" | "file_redirect":
                pass  # It has redirections and no command.
            case _:
                return _Outcome.either(self._other(node, state))
        return _Outcome.either([state])

    def _any_of(self, node: "Node", states: list[State]) -> list[State]:
        """Follows the parts of an `if`, a `case` or a loop, each of which may or may not run."""
        values = node.children_by_field_name("value")
        for value, state in itertools.product(values, states):
            expand_value([value], self._scope(state))
        statements = [child for child in node.children if child not in values]
        for _, part in itertools.groupby(statements, _part_of_branch):
            states = union(states, self._sequence(list(part), states).states)
        return states

    def _repeat(
        self, body: Callable[[list[State]], list[State]], states: list[State]
    ) -> list[State]:
        """Follows a loop until another round would lead to no new state."""
        first_jump = len(self._jumps)
        for rounds in itertools.count():
            before = self._changes, self._has_read
            after = union(states, body(states), self._jumps[first_jump:])
            after = [merged(after)] if rounds > 1 else after
            if after == states and before == (self._changes, self._has_read):
                break
            states = after
        return states

    def _for(self, node: "Node", state: State) -> list[State]:
        name = "".join(map(source, node.children_by_field_name("variable")))
        body, written = node.children_by_field_name("body"), node.children_by_field_name("value")
        words = [
            w for nodes in syntax.joined(written) for w in self._expand(nodes, self._scope(state))
        ]
        self.trace.alters_shell |= steers_programs(name, self._env)

        def run_with(value: str | None, states: list[State]) -> list[State]:
            entered = union(state.with_variables({name: value}) for state in states)
            return self._sequence(body, entered).states or entered

        is_known = words and node.children[0].type == "for" and not any(w.is_dynamic for w in words)
        if not is_known or self._steps + len(words) > _MAX_STEPS:
            return self._repeat(partial(run_with, None), [state])
        states, jumps = [state], []
        for word in words:
            first_jump = len(self._jumps)
            states = run_with(word.text, states)
            states, jumps = (
                union(states, self._jumps[first_jump:]),
                union(jumps, self._jumps[first_jump:]),
            )
        # A glob's matches may come in another order, so any of them may be the last.
        is_ordered = not any(word.is_glob for word in words)
        return union(s if is_ordered else s.forgetting(name) for s in (*states, *jumps))

    def _assign(self, node: "Node", state: State) -> State:
        assignments = [node] if node.type == "variable_assignment" else node.named_children
        before = state
        for assignment in (a for a in assignments if a.type != "variable_name"):
            kinds = [child.type for child in assignment.children]
            if kinds[:2] != ["variable_name", "="] or "array" in kinds:
                state = merged(self._other(assignment, state))
                continue
            name, _, *value = assignment.children
            # `export` expands all its words first, and other assignments take effect in turn.
            scope = self._scope(before if node.type == "declaration_command" else state)
            self.trace.alters_shell |= steers_programs(source(name), self._env)
            state = state.with_variables(
                {source(name): expand_value(value, scope) if value else ""}
            )
        return state

    def _test(self, node: "Node", state: State) -> None:
        opening, *leaves, _ = syntax.leaves_of_test(node)
        words = [Word(opening.type)]
        for nodes in syntax.joined(leaves):
            if not nodes[0].is_named:
                # In `[ a > b ]`, bash sees a redirection where the grammar sees a comparison.
                is_known = len(nodes) == 1 and nodes[0].type in _TEST_WORDS.get(opening.type, ())
                self.trace.is_complete &= is_known or opening.type == "[["
            words += self._expand(nodes, self._scope(state))
        self._add(tuple(words), tuple(words), state, None)

    def _other(self, node: "Node", state: State) -> list[State]:
        """Follows a function's definition, arithmetic, or anything else that may set variables."""
        self.trace.alters_shell = True
        body = node.children_by_field_name("body")
        if node.type == "function_definition":
            self._functions[source(node.children_by_field_name("name")[0])] = node
            self._sequence(body, [state])
            return [state]
        if node.type == "ERROR":
            return union([state], self._sequence(node.children, [state]).states)
        for child in node.children:
            self._substitutions_in(child, state)
        state = state.forgetting(source(node))
        state = replace(state, is_default=state.is_default and node.type != "declaration_command")
        return self._repeat(lambda states: self._sequence(body, states).states, [state])

    def _command(self, stage: Stage, state: State, fed_by: SimpleCommand | None) -> _Outcome:
        scope, words = self._scope(state), syntax.words_of(stage)
        prefix = [child for child in stage.node.children if child.type == "variable_assignment"]
        for assignment in prefix:
            self._substitutions_in(assignment, state)
        written = tuple(map(written_word, [*([node] for node in prefix), *words]))
        expanded = tuple(word for nodes in words for word in self._expand(nodes, scope))
        if (
            not expanded
            or expanded[0].is_dynamic
            or written[len(prefix)].is_glob
            or expanded[0].is_glob
        ):
            self.trace.is_complete = False
        if not expanded:
            return _Outcome.either([state])
        had_changed = bool(self._changes)
        is_steered = not all(_HARMLESS_PREFIX.fullmatch(w.text) for w in written[: len(prefix)])
        self._add(written, expanded, state, fed_by, is_steered=is_steered)
        names = [word.text.partition("=")[0] for word in written[: len(prefix)]]
        # In `IFS= read`, it holds for that command alone.
        names = [] if expanded[0].text == "read" else names
        state = state.forgetting(" ".join([*names, *variables_set_by(source(stage.node))]))
        return self._run_in_shell(expanded, state, may_have_changed=had_changed)

    def _add(
        self,
        written: SimpleCommand,
        expanded: SimpleCommand,
        state: State,
        fed_by: SimpleCommand | None,
        *,
        is_steered: bool = False,
    ) -> None:
        if expanded[0].text == "cd" and not any(word.is_dynamic for word in expanded):
            effect = Effect(is_read_only=True)
        else:
            effect = effect_of(expanded, state.likely_folder, fed_by)
        if is_steered:
            # Such as RIPGREP_CONFIG_PATH or GIT_DIR, which change what a search finds.
            may_read_more = effect.may_read_more or any(s.runs_in for s in effect.searches)
            effect = replace(effect, is_read_only=False, may_read_more=may_read_more)
        invocation = Invocation(
            written,
            expanded,
            state.folder,
            effect,
            is_fed=self._feeding > 0,
            earlier_changes=self._changes,
            is_nested=self._nesting > 0,
        )
        self.trace.invocations.append(invocation)
        self._words += len(expanded)
        self._changes = max(self._changes, changes_of(expanded, effect))

    def _run_in_shell(
        self, command: SimpleCommand, state: State, *, may_have_changed: bool
    ) -> _Outcome:
        """Follows what a command does to the shell itself, and any code that it is given."""
        if function := self._functions.get(command[0].text):
            first_jump = len(self._jumps)
            after = self._sequence(function.children_by_field_name("body"), [state]).states
            return _Outcome.either(union([state], after, self._jumps[first_jump:]))
        while len(command) > 1 and command[0].text in ("command", "builtin", "time", "-p", "--"):
            command = command[1:]
        name, *arguments = (word.text for word in command)
        if name in ("cd", "pushd", "popd"):
            moved = state.after_cd(command, self._env)
            is_sure = not may_have_changed and all(_can_enter(s.folder) for s in moved)
            return _Outcome(moved, [] if is_sure else [state])
        if name == "exit" and len(arguments) < 2:
            return _Outcome([], [])
        if name in ("break", "continue", "return"):
            self._jumps.append(state)
        return self._inline_code(command, state.after_builtin(command))

    def _inline_code(self, command: SimpleCommand, state: State) -> _Outcome:
        outcome = _Outcome.either([state])
        for inner in might_run(command):
            if not (code := inline_code(inner)):
                # A shell that is given no code runs its input.
                self.trace.is_complete &= not (program(inner) in SHELLS and self._feeding)
                continue
            self.trace.is_complete &= not code.is_dynamic
            self.trace.opens_unknown_files |= fills_in_code(command, code)
            self._nesting += 1
            if inner is command and program(inner) == "eval":
                outcome = self.run_line(code.text, [state])
            else:
                self.run_line(code.text, [state.of_child(command)])
            self._nesting -= 1
        return outcome

    def _redirect(self, node: "Node", state: State) -> None:
        if node.type == "file_redirect":
            scope = self._scope(state)
            opened = files_opened_by(node, state, scope, self._root, is_after_read=self._has_read)
            self._has_read |= not all(redirection.is_write for redirection in opened)
            self.trace.redirections += opened
            if any(redirection.is_write for redirection in opened):
                self._changes = max(self._changes, Changes.FILES)
            return
        for child in node.children:
            if node.type == "herestring_redirect" or child.type == "heredoc_body":
                self._substitutions_in(child, state)
        if not re.match(r"\d*<<(?!<)-?\s*\S*['\"\\]", source(node)):
            self._note_variables(re.findall(r"\$\{?(\w+)", source(node)), state)
            expansions = re.findall(r"\$\{[^}]*\}?", source(node))
            self.trace.alters_shell |= any(map(evaluates_code, expansions))

    def _expand(self, nodes: Sequence["Node"], scope: Scope) -> list[Word]:
        self._check_limits()
        return expand(nodes, scope)

    def _scope(self, state: State) -> Scope:
        def variable(name: str) -> str | None:
            self._note_variables([name], state)
            return state.variable(name, self._env)

        return Scope(state.folder, variable, partial(self._substitute, state), state.is_default)

    def _note_variables(self, names: Sequence[str], state: State) -> None:
        self.trace.variables.update(
            name for name in names if name in self._env and state.assigned.get(name) is None
        )

    def _substitutions_in(self, node: "Node", state: State) -> None:
        if node.type in SUBSTITUTIONS:
            self._substitute(state, node)
        elif node.type != "do_group":
            for child in node.children:
                self._substitutions_in(child, state)

    def _substitute(self, state: State, node: "Node | None") -> str | None:
        """Follows the commands in a substitution, and returns its value if that is known."""
        if not node:
            self.trace.is_complete = False
            return None
        text = source(node).strip()
        if node.type in ("expansion", "arithmetic_expansion"):
            self.trace.alters_shell |= evaluates_code(text)
            for child in node.children:
                self._substitutions_in(child, state)
            return variable_in(text, self._scope(state).variable)
        self._sequence(node.children, [state])
        if node.type == "process_substitution":
            return "/dev/null"
        return None if self._functions else output_of(text, state.folder)


def _part_of_branch(node: "Node") -> object:
    is_own_part = node.type in ("then", "elif_clause", "else_clause", "case_item", "do_group")
    return node.id if is_own_part else None


def _can_enter(folder: Path | None) -> bool:
    return folder is not None and os.path.isdir(folder) and os.access(folder, os.X_OK)
