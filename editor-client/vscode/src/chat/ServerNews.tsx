/** What the chat says about the agent itself: that it is starting, or what it lacks. */

import type { Problem, ServerState } from "../bridge";
import { act } from "./host";
import { Icon } from "./Icon";

const NO_KEY: Problem = {
  message: "The agent needs a Gemini API key. It is kept in the editor's secret store.",
  cures: [{ label: "Set Gemini API Key", action: "setKey" }],
};

export function Welcome() {
  return (
    <div class="welcome">
      <Icon name="hook" />
      <h1>agent-ls</h1>
      <p>Ask about this project, or ask for a change. Whatever your hooks do is shown here.</p>
    </div>
  );
}

export function ServerNews({ server, offersKey }: { server: ServerState; offersKey: boolean }) {
  if (server.phase === "starting") return <Activity label={server.step} />;
  if (server.phase === "failed") return <ProblemCard problem={server.problem} />;
  const needsKey = server.phase === "running" && server.status.needsKey;
  return needsKey && offersKey ? <ProblemCard problem={NO_KEY} /> : null;
}

export function Activity({ label }: { label: string }) {
  return (
    <div class="activity" role="status">
      <Icon name="spinner" />
      {label}…
    </div>
  );
}

function ProblemCard({ problem }: { problem: Problem }) {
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
