"""What a collector gets."""

import json
import re

from inline_snapshot import snapshot
from opentelemetry.proto.trace.v1.trace_pb2 import Span, Status
from opentelemetry.semconv._incubating.attributes import gen_ai_attributes

from agent_ls.telemetry.content import MAX_TEXT_CHARS
from tests.support.acp_client import connected, typed
from tests.support.client import WAIT
from tests.support.collector import attributes
from tests.support.project import REPOSITORY, eventually, prints
from tests.support.replies import call, http_error, say, shell, stall, think
from tests.support.sandbox import confined

# It is in every prompt, argument, path, output and message of `busy_turn`.
WORD = "walrus"
PRICES = {"gemini": {"prices": {"gemini-4-hydrogen": {"input": 1000, "output": 2000}}}}
VARYING = ("gen_ai.conversation.id", "agent_ls.turn.id", "gen_ai.tool.call.id", "agent_ls.hook.id")


def busy_turn(project):
    """A call for each kind of decision, a failing hook, and a sub-agent."""
    project.write(f"{WORD}.txt", f"The {WORD} said.\n")
    guard = project.write("../guard.sh", f"grep -q push && echo No {WORD} >&2 && exit 2; exit 0")
    project.add_hook("PreToolUse", f"sh '{guard}'", matcher="Bash")
    project.add_hook("Stop", f"echo {WORD} >&2; exit 1", name="broken")
    rules = {"deny": ["Read(private/**)"], "allow": [f"Bash(touch {WORD}.new)"]}
    project.configure(permissions=rules, providers=PRICES)
    return project.turn(
        think("Unspoken.") + shell(f"echo push {WORD}") + shell(f"touch {WORD}.new"),
        call("read_file", file_path=f"private/{WORD}") + shell(f"mkdir {WORD}"),
        call(f"find the {WORD}") + call("explorer", request=f"Where is the {WORD}?"),
        call("read_file", file_path=f"{WORD}.txt"),
        say(f"In {WORD}.txt."),
        say("I found ", f"the {WORD}."),
        prompt=f"Find the {WORD}.",
        answers=[{"optionId": "deny", "note": f"Leave the {WORD}."}],
    )


def steady(span):
    return {k: v for k, v in span.items() if k not in VARYING and not k.endswith("duration_ms")}


def with_content(project, collector):
    project.configure(telemetry={"otlpEndpoint": collector.url, "includeContent": True})


def test_a_turn_is_one_trace_that_quotes_nothing(project, collector):
    project.env["OTEL_RESOURCE_ATTRIBUTES"] = "team=payments"
    turn = busy_turn(project)

    (root,) = collector.wait_for_traces(1)
    assert collector.tree(root) == snapshot(
        [
            "invoke_agent agent-ls",
            "  chat gemini-4-hydrogen",
            "  execute_tool run_shell_command",
            "    hook guard.sh",
            "  execute_tool run_shell_command",
            "    hook guard.sh",
            "  chat gemini-4-hydrogen",
            "  execute_tool read_file",
            "  execute_tool run_shell_command",
            "    hook guard.sh",
            "    question tool",
            "  chat gemini-4-hydrogen",
            "  execute_tool unknown",
            "  execute_tool explorer",
            "    invoke_agent explorer",
            "      chat gemini-4-hydrogen",
            "      execute_tool read_file",
            "      chat gemini-4-hydrogen",
            "  chat gemini-4-hydrogen",
            "  hook broken",
        ]
    )
    calls = [attributes(s) for s in collector.spans if s.name.startswith("execute_tool")]
    decisions = ("agent_ls.tool.status", "agent_ls.decided_by.kind", "agent_ls.decided_by.name")
    assert [tuple(map(each.get, decisions)) for each in calls] == snapshot(
        [
            ("denied", "hook", "guard.sh"),
            ("ok", "rule", None),
            ("denied", "rule", "Read(private/**)"),
            ("denied", "user", None),
            ("error", None, None),
            ("ok", "mode", "ask"),
            ("ok", "mode", "ask"),
        ]
    )
    assert steady(attributes(root)) == snapshot(
        {
            "gen_ai.operation.name": "invoke_agent",
            "gen_ai.agent.name": "agent-ls",
            "gen_ai.provider.name": "gcp.gemini",
            "gen_ai.request.model": "gemini-4-hydrogen",
            "agent_ls.changes.count": 1,
            "agent_ls.turn.reason": "done",
        }
    )
    assert steady(collector.named("chat gemini-4-hydrogen")[0]) == snapshot(
        {
            "gen_ai.operation.name": "chat",
            "gen_ai.provider.name": "gcp.gemini",
            "gen_ai.request.model": "gemini-4-hydrogen",
            "gen_ai.usage.input_tokens": 100,
            "gen_ai.usage.output_tokens": 10,
            "gen_ai.usage.cache_read.input_tokens": 40,
            "agent_ls.cost_usd": 0.12,
        }
    )
    assert steady(calls[1]) == snapshot(
        {
            "gen_ai.operation.name": "execute_tool",
            "gen_ai.tool.name": "run_shell_command",
            "gen_ai.tool.type": "function",
            "agent_ls.tool.status": "ok",
            "agent_ls.changes.count": 1,
            "agent_ls.decided_by.kind": "rule",
        }
    )
    assert steady(collector.named("hook guard.sh")[0]) == snapshot(
        {
            "agent_ls.hook.name": "guard.sh",
            "agent_ls.hook.event": "PreToolUse",
            "agent_ls.hook.outcome": "deny",
            "agent_ls.hook.blocked": True,
        }
    )
    assert steady(collector.named("question tool")[0]) == snapshot(
        {
            "agent_ls.question.kind": "tool",
            "gen_ai.tool.name": "run_shell_command",
            "agent_ls.question.answer": "deny",
        }
    )
    failed = [s for s in collector.spans if s.status.code == Status.STATUS_CODE_ERROR]
    assert [(s.name, attributes(s)["error.type"]) for s in failed] == snapshot(
        [("execute_tool unknown", "tool_error"), ("hook broken", "hook_failed")]
    )
    chats = [span for span in collector.spans if span.kind == Span.SPAN_KIND_CLIENT]
    assert [s.end_time_unix_nano - s.start_time_unix_nano for s in chats] == [
        usage["_durationMs"] * 1_000_000 for usage in turn.all("usage")
    ]
    assert {attributes(s)["gen_ai.conversation.id"] for s in collector.spans} == {
        project.session_id
    }
    resource = attributes(collector.resources[0].resource)
    assert (resource["service.name"], resource["team"]) == ("agent-ls", "payments")
    assert [path for path, _, _ in collector.requests] == ["/v1/traces"]
    assert WORD not in collector.wire
    assert str(project.scratch) not in collector.wire


def test_with_content_every_attribute_is_documented_and_conventional(project, collector):
    with_content(project, collector)
    busy_turn(project)

    (root,) = collector.wait_for_traces(1)
    said = [json.loads(attributes(root)[f"gen_ai.{way}.messages"]) for way in ("input", "output")]
    assert said == snapshot(
        [
            [{"role": "user", "parts": [{"type": "text", "content": "Find the walrus."}]}],
            [
                {
                    "role": "assistant",
                    "parts": [{"type": "text", "content": "I found the walrus."}],
                    "finish_reason": "stop",
                }
            ],
        ]
    )
    assert steady(collector.named("execute_tool run_shell_command")[1]) == snapshot(
        {
            "gen_ai.operation.name": "execute_tool",
            "gen_ai.tool.name": "run_shell_command",
            "gen_ai.tool.type": "function",
            "agent_ls.tool.status": "ok",
            "agent_ls.changes.count": 1,
            "agent_ls.decided_by.kind": "rule",
            "agent_ls.title": "Run touch walrus.new",
            "gen_ai.tool.call.arguments": '{"command": "touch walrus.new"}',
            "gen_ai.tool.call.result": "[No output.]",
            "agent_ls.changes.files": '[{"path": "walrus.new", "kind": "created"}]',
            "agent_ls.decided_by.name": "Bash(touch walrus.new)",
        }
    )
    assert collector.named("hook guard.sh")[0]["agent_ls.message"] == f"No {WORD}"
    assert WORD in collector.named("hook broken")[0]["agent_ls.message"]
    assert f"mkdir {WORD}" in collector.named("question tool")[0]["agent_ls.question.command"]
    assert "Unspoken" not in collector.wire
    names = {name for span in collector.spans for name in attributes(span)}
    page = (REPOSITORY / "docs/reference/telemetry.md").read_text()
    assert names <= set(re.findall(r"`([\w.]+)`", page))
    conventional = {v for v in vars(gen_ai_attributes).values() if isinstance(v, str)}
    assert {name for name in names if name.startswith("gen_ai.")} <= conventional


def test_what_the_sandbox_refused_is_counted_and_quoted_only_as_content(
    project, collector, sandbox
):
    project.write(f"../home/{WORD}", "")
    confined(project, "false", f"touch ~/{WORD}")
    collector.wait_for_traces(1)
    assert WORD not in collector.wire
    with_content(project, collector)
    confined(project, f"touch ~/{WORD}")
    collector.wait_for_traces(2)

    spans = collector.named("execute_tool run_shell_command")

    assert [span.get("agent_ls.refusals.count") for span in spans] == [None, 1, 1]
    (sentence,) = json.loads(spans[2]["agent_ls.refusals.messages"])
    assert sentence.startswith("The sandbox refused a change to")


def test_content_has_no_secret_and_is_bounded(project, collector):
    secrets = ["hunter2-from-dotenv", "told-by-a-hook", "collector-key-0123", project.model.key]
    with_content(project, collector)
    project.configure(secrets={"mask": True, "patterns": {"ticket": r"TICKET-\d{8}"}})
    project.env["OTEL_EXPORTER_OTLP_HEADERS"] = f"x-team=Bearer%20{secrets[2]}"
    project.write(".env", f"DB_PASSWORD={secrets[0]}\n")
    project.write("notes.txt", " ".join(secrets))
    # It reports its secret only after the output that has it, and after the last request.
    project.add_hook("Stop", prints(agentLs={"secrets": [secrets[1]]}))
    # A cut at the limit would fall inside the ticket.
    long = "a " * (MAX_TEXT_CHARS // 4 - 6) + "TICKET-12345678" + " b" * MAX_TEXT_CHARS

    project.turn(shell("cat notes.txt"), say("Read."), prompt=long, mode="auto")
    # No request follows this answer, so the chat itself never finds the ticket in it.
    project.turn(say("See TICKET-87654321."), prompt="Half a pair: \ud83d")

    first, second = map(attributes, collector.wait_for_traces(2))
    (command,) = collector.named("execute_tool run_shell_command")
    assert "[masked] [masked] [masked] [GEMINI_API_KEY]" in command["gen_ai.tool.call.result"]
    assert [text for text in (*secrets, "TICKET") if text in collector.wire] == []
    prompt = json.loads(first["gen_ai.input.messages"])[0]["parts"][0]["content"]
    assert "[masked]" in prompt and len(prompt) < MAX_TEXT_CHARS + 100
    assert "Half a pair" in second["gen_ai.input.messages"]


def test_what_hooks_keep_from_the_model_is_not_exported(project, collector):
    with_content(project, collector)
    project.write("staff.txt", "Staff\nAnn earns 91000\n")
    project.add_hook("UserPromptSubmit", "grep -q passport && exit 2; exit 0")
    redact = """
        request = json.loads(json.dumps(event["llm_request"]).replace("91000", "N"))
        reply(hookSpecificOutput={"llm_request": request})
    """
    project.add_hook("BeforeModel", project.python(redact), toolText=True)

    project.turn(prompt="My passport is X1234567.")
    project.turn(call("read_file", file_path="staff.txt") + shell("cat staff.txt"), say("Read."))

    blocked, _ = map(attributes, collector.wait_for_traces(2))
    assert blocked["agent_ls.turn.reason"] == "blocked"
    assert "Staff" in collector.named("execute_tool read_file")[0]["gen_ai.tool.call.result"]
    assert [text for text in ("X1234567", "91000") if text in collector.wire] == []


def test_turns_that_end_early_are_whole_and_a_resumed_chat_sends_only_what_is_new(
    project, collector
):
    project.add_hook("SessionEnd", "true", name="goodbye")
    turn_id = project.begin(call("explorer", request="Look."), stall("Looking"))
    project.client.wait_for_event(type="text")
    project.cancel()
    project.finish(turn_id)
    project.turn(http_error(400, f"Bad {WORD}"))
    project.client.close()

    cancelled, failed, between_turns = collector.roots
    assert collector.tree(cancelled) == snapshot(
        [
            "invoke_agent agent-ls",
            "  chat gemini-4-hydrogen",
            "  execute_tool explorer",
            "    invoke_agent explorer",
        ]
    )
    assert attributes(cancelled)["agent_ls.turn.reason"] == "cancelled"
    assert collector.named("execute_tool explorer")[0]["agent_ls.tool.status"] == "cancelled"
    assert (attributes(failed)["error.type"], between_turns.name) == ("error", "hook goodbye")
    assert all(0 < s.start_time_unix_nano <= s.end_time_unix_nano for s in collector.spans)
    assert WORD not in collector.wire

    project.configure(hooks={})
    project.start_server().request("agent/loadSession", {"sessionId": project.session_id})
    project.client.close()
    done, turn = project.run(say("Again."), flags=["--resume", project.session_id])

    assert [attributes(root)["agent_ls.turn.id"] for root in collector.roots[3:]] == [
        turn.events[0]["turnId"]
    ]
    assert (done.returncode, done.stderr) == (0, "")


def test_a_question_and_a_hook_that_a_stop_cuts_short_are_no_failures(project, collector):
    turn_id = project.begin(shell("mkdir new"), answers=[WAIT])
    project.client.wait_for_event(type="questionAsked")
    project.cancel()
    project.finish(turn_id)
    project.add_hook("UserPromptSubmit", "touch started; sleep 300", name="slow")
    project.begin()
    eventually(lambda: project.has("started"))
    project.client.close()

    assert collector.named("question tool")[0]["agent_ls.question.answer"] == "unanswered"
    assert collector.named("hook slow")[0]["agent_ls.hook.outcome"] == "cancelled"
    assert [span.name for span in collector.spans if span.status.code] == []


async def test_acp_exports_too(project, collector):
    project.model.script(say("Hello."))
    async with connected(project) as (_, agent):
        session = await agent.new_session(cwd=str(project.root), mcp_servers=[])
        await agent.prompt(session_id=session.session_id, prompt=typed("Hi."))
        (root,) = collector.wait_for_traces(1)

    assert collector.tree(root) == ["invoke_agent agent-ls", "  chat gemini-4-hydrogen"]
