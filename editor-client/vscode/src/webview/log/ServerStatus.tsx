/** What the chat says about the agent itself: that it is starting, or what it lacks. */

import type { Problem, ServerState } from "../../shared/messages";
import { act } from "../host";
import { Icon } from "../components/Icon";

const NO_KEY: Problem = {
  message: "The agent needs a model: a key for Gemini, Anthropic or OpenAI, or a running Ollama.",
  cures: [{ label: "Set API Key", action: "setKey" }],
};

export function ServerNews({ server, offersKey }: { server: ServerState; offersKey: boolean }) {
  if (server.phase === "starting") return <Activity label={server.step} />;
  if (server.phase === "failed") return <ProblemCard problem={server.problem} />;
  const needsKey = server.phase === "running" && server.status.needsKey;
  return needsKey && offersKey ? <ProblemCard problem={NO_KEY} /> : null;
}

export function Activity({ label }: { label: string }) {
  return (
    <div class="activity">
      <Icon name="loading" />
      {label}…
    </div>
  );
}

export function ProblemCard({ problem }: { problem: Problem }) {
  return (
    <div class="card problem" role="alert">
      <p>{problem.message}</p>
      {problem.detail && <pre>{problem.detail}</pre>}
      {problem.cures.map(({ label, action }, index) => (
        <button key={action} class={index ? "secondary" : "primary"} onClick={() => act(action)}>
          {label}
        </button>
      ))}
    </div>
  );
}
