/** The empty chat: what is missing, the hooks that were found, and the tour. */

import type { Choice, Problem, ServerState } from "../../shared/messages";
import { whyIdle } from "../../shared/hookState";
import { revealHidden } from "../../shared/plainText";
import type { HookSummary } from "../../protocol";
import { HookLink } from "../components/HookLink";
import { act } from "../host";
import { HookIcon } from "../components/Icon";
import { ProblemCard, ServerNews } from "./ServerStatus";

const NO_MODEL: Problem = {
  message: "Several models are available, and none is chosen.",
  cures: [{ label: "Choose Model", action: "chooseModel" }],
};

const untrusted = (message: string): Problem => ({
  message,
  cures: [{ label: "Review Project Trust", action: "reviewTrust" }],
});
const UNDECIDED = untrusted(
  "This project's settings wait for your trust. Its hooks do not run until then.",
);
const DECLINED = untrusted("You declined this project's settings, so its hooks do not run.");

export function Welcome({ server, choice }: { server: ServerState; choice: Choice }) {
  const { status, hooks } = server.phase === "running" ? server : {};
  return (
    <div class="welcome">
      <header>
        <HookIcon />
        <h1>agent-ls</h1>
        <p>Ask about this project, or ask for a change. Whatever your hooks do is shown here.</p>
        <button class="link" onClick={() => act("startTour")}>
          Take the tour
        </button>
      </header>
      <ServerNews server={server} offersKey={!choice.model} />
      {status && !status.needsKey && !status.model && !choice.model && (
        <ProblemCard problem={NO_MODEL} />
      )}
      {status?.trust === "undecided" && <ProblemCard problem={UNDECIDED} />}
      {status?.trust === "declined" && <ProblemCard problem={DECLINED} />}
      {hooks && <FoundHooks hooks={hooks} />}
    </div>
  );
}

function FoundHooks({ hooks }: { hooks: HookSummary[] }) {
  return (
    <section class="found-hooks" aria-label="Hooks">
      <div class="heading">
        <h2>{hooks.length === 1 ? "1 hook" : `${hooks.length || "No"} hooks`} found</h2>
        <button class="link" onClick={() => act("newHook")}>
          New hook
        </button>
      </div>
      <ul>
        {hooks.map((hook, index) => (
          <li key={index}>
            <HookIcon />
            <HookLink hookId={hook.hookId} hint={hook.problem ?? hook.event}>
              {revealHidden(hook.name)}
            </HookLink>
            <small>{whyIdle(hook) ?? hook.event}</small>
          </li>
        ))}
      </ul>
    </section>
  );
}
