/** What the chat says about the server: that it is starting, or what it lacks. */

import type { ServerState, SetupProblem } from "../../shared/messages";
import { Activity } from "../components/Activity";
import { runAction } from "../host";

const NO_KEY: SetupProblem = {
  message: "The agent needs a model: a key for Gemini, Anthropic or OpenAI, or a running Ollama.",
  buttons: [{ label: "Set API Key", action: "setKey" }],
};

export function ServerStatus({ server, offersKey }: { server: ServerState; offersKey: boolean }) {
  if (server.phase === "starting") return <Activity label={server.step} />;
  if (server.phase === "failed") return <ProblemCard problem={server.problem} />;
  const needsKey = server.phase === "running" && server.status.needsKey;
  return needsKey && offersKey ? <ProblemCard problem={NO_KEY} /> : null;
}

export function ProblemCard({ problem }: { problem: SetupProblem }) {
  return (
    <div class="card problem" role="alert">
      <p>{problem.message}</p>
      {problem.detail && <pre>{problem.detail}</pre>}
      {problem.buttons.map(({ label, action }, index) => (
        <button
          key={action}
          class={index ? "secondary" : "primary"}
          onClick={() => runAction(action)}
        >
          {label}
        </button>
      ))}
    </div>
  );
}
