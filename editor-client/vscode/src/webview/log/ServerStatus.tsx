/** What the chat says about the server: that it is starting, or why it cannot. */

import type { ServerState, SetupProblem } from "../../shared/messages";
import { Activity } from "../components/Activity";
import { runAction } from "../host";

export function ServerStatus({ server }: { server: ServerState }) {
  if (server.phase === "starting") return <Activity label={server.step} />;
  return server.phase === "failed" ? <ProblemCard problem={server.problem} /> : null;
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
