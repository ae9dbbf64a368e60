"""Where traces go, and what the user hears when they do not arrive."""

import contextlib
import socket
import ssl
import sys

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse

from tests.support.certificates import self_signed
from tests.support.chat import CTRL_D, TerminalChat
from tests.support.client import TIMEOUT_SECONDS
from tests.support.collector import serve_collector
from tests.support.replies import say

REJECTED = ExportTraceServiceResponse(partial_success={"rejected_spans": 2}).SerializeToString()


def doctors_lines(project):
    return "\n".join(
        line for line in project.cli("doctor").stdout.split("\n") if "elemetry" in line
    )


def warnings(project):
    events = project.client.params_of("agent/event")
    return [event["message"] for event in events if event.get("severity") == "warning"]


def test_the_administrators_collector_wins_over_files_and_variables(project, collector):
    with serve_collector() as administrators:
        other = {"otlpEndpoint": collector.url, "includeContent": True}
        project.configure(telemetry=other)
        project.configure("project", telemetry=other)
        project.configure("system", telemetry={"otlpEndpoint": f"{administrators.url}/otlp/"})
        project.env |= {
            "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT": collector.url,
            "OTEL_SDK_DISABLED": "true",
            "OTEL_TRACES_SAMPLER": "always_off",
            "HTTP_PROXY": collector.url,
            "ALL_PROXY": collector.url,
            "OTEL_EXPORTER_OTLP_HEADERS": "Authorization=Bearer%20made-up,not a header",
        }
        project.write("../home/.netrc", "default login ann password made-up-too\n")

        done, turn = project.run(say("Done."), prompt="Walrus")

    assert (done.returncode, done.stderr, collector.requests) == (0, "", [])
    ((path, headers, _),) = administrators.requests
    assert (path, headers["Authorization"]) == ("/otlp/v1/traces", "Bearer made-up")
    assert len(administrators.spans) == 2 and "Walrus" not in administrators.wire
    assert turn.notices.count("is not in force") == 3


def test_a_projects_collector_gets_nothing_and_the_sdk_is_not_needed(project, collector):
    project.configure(telemetry={})
    project.configure("project", telemetry={"otlpEndpoint": collector.url})
    project.env |= {
        "TEST_MISSING_MODULE": "opentelemetry.sdk",
        "OTEL_EXPORTER_OTLP_ENDPOINT": collector.url,
    }

    done, turn = project.run(say("Done."), flags=["--trust"])

    assert (done.returncode, done.stderr, collector.requests) == (0, "", [])
    assert done.stdout.count('"notice"') == 1 and '"telemetry" is not in force' in turn.notices
    assert "It is off" in doctors_lines(project)


def test_a_missing_extra_is_told_once_with_the_cure(project, collector):
    project.env["TEST_MISSING_MODULE"] = "opentelemetry.sdk"

    project.turn(say("One."))
    project.client.wait_for_event(type="notice")
    project.turn(say("Two."), new=True)
    project.client.close()

    (warning,) = warnings(project)
    assert f"{sys.executable} -m pip install opentelemetry-sdk" in warning.replace('"', "")
    assert warning in doctors_lines(project)


def test_turns_go_on_while_the_collector_is_silent_and_none_is_lost(project, collector):
    collector.may_answer.clear()
    project.env["OTEL_EXPORTER_OTLP_TIMEOUT"] = str(TIMEOUT_SECONDS)

    project.turn(say("One."))
    assert collector.has_request.wait(TIMEOUT_SECONDS)
    assert project.turn(say("Two.")).reason == "done"
    assert collector.requests == []
    collector.may_answer.set()
    project.client.close()

    assert (len(collector.roots), warnings(project)) == (2, [])


def test_a_run_gives_up_on_a_silent_collector_and_says_so(project, collector):
    collector.may_answer.clear()
    project.env |= {"TEST_EXIT_WAIT_SECONDS": "0.2", "OTEL_EXPORTER_OTLP_TIMEOUT": "600"}
    project.model.script(say("Done."))

    done = project.cli("run", "Go.")

    assert (done.returncode, done.stdout, collector.requests) == (0, "Done.\n", [])
    assert "did not answer within 0.2 seconds" in done.stderr


def test_a_dead_collector_is_named_without_its_password(project):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        host = f"127.0.0.1:{closed.getsockname()[1]}"
        project.configure(telemetry={"otlpEndpoint": f"http://ann:made-up@{host}?key=made-up"})
        project.model.script(say("Done."))

        done, doctor = project.cli("run", "Go."), project.cli("doctor")

    assert (done.returncode, doctor.returncode) == (0, 1)
    assert done.stderr.count(f"Traces are not reaching http://{host}/v1/traces") == 1
    assert "Start the collector" in doctor.stdout
    assert "made-up" not in done.stderr + doctor.stdout


def test_a_failure_is_told_again_only_after_a_success(project, collector):
    accepted, refused = collector.answer, (401, {}, b"")
    for count, collector.answer in enumerate([refused, refused, accepted, refused], 1):
        project.turn(say("Done."))
        collector.wait_for_traces(count)
    project.client.wait_for(lambda _: len(warnings(project)) == 2)
    project.client.close()

    assert ["OTEL_EXPORTER_OTLP_HEADERS" in each for each in warnings(project)] == [True, True]


def test_the_terminal_chat_exports_and_shows_a_failure(project, collector):
    collector.answer = (403, {}, b"")
    project.model.script(say("Done."))
    with contextlib.closing(TerminalChat(project)) as chat:
        chat.wait_until_idle()
        chat.send("Go.")
        chat.wait_for("Traces are not reaching")
        chat.type(CTRL_D)

        assert (chat.wait_for_exit(), len(collector.roots)) == (0, 1)


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ((302, {"Location": "/login"}, b""), "HTTP 302"),
        ((200, {"Content-Type": "text/html"}, b"<html>"), "a web page"),
        ((200, {}, REJECTED), "rejected 2 spans"),
    ],
)
def test_an_answer_that_the_sdk_takes_for_a_success_is_told(project, collector, answer, cause):
    collector.answer = answer

    project.turn(say("Done."))

    assert cause in project.client.wait_for_event(type="notice")["message"]


def test_doctor_trusts_a_company_certificate_by_either_variable(project):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    certificate, key = self_signed(project.scratch)
    context.load_cert_chain(certificate, key)
    with serve_collector(context) as collector:
        project.configure(telemetry={"otlpEndpoint": collector.url})

        assert "SSL_CERT_FILE" in doctors_lines(project)
        for variable in ("SSL_CERT_FILE", "OTEL_EXPORTER_OTLP_CERTIFICATE"):
            project.env[variable] = str(certificate)
            assert "error" not in doctors_lines(project)
            del project.env[variable]

    assert (len(collector.requests), collector.spans) == (2, [])


def test_a_collector_on_another_host_is_reached_through_the_proxy(project, collector):
    project.configure(telemetry={"otlpEndpoint": "http://collector.invalid"})
    project.env["HTTP_PROXY"] = collector.url

    project.run(say("Done."))

    assert [path for path, _, _ in collector.requests] == ["http://collector.invalid/v1/traces"]
