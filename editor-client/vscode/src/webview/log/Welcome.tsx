/** The empty chat: what is missing, the offers of sandbox mode and masking, the hooks, and the tour. */

import type { HookSummary } from "../../protocol";
import { inactiveReason } from "../../shared/hookState";
import { MASKING_IS_ON } from "../../shared/masking";
import type { SetupProblem, ViewState } from "../../shared/messages";
import { revealHidden } from "../../shared/plainText";
import { TOUR_MODEL } from "../../shared/tour";
import { HookLink } from "../components/HookLink";
import { HookIcon, Icon } from "../components/Icon";
import { postToHost, runAction } from "../host";
import { TourWelcome } from "../tour/TourWelcome";
import { ProblemCard, ServerStatus } from "./ServerStatus";

const NO_KEY: SetupProblem = {
  message: "The agent needs a model: a key for Gemini, Anthropic or OpenAI, or a running Ollama.",
  buttons: [{ label: "Set API Key", action: "setKey" }],
};
const NO_MODEL: SetupProblem = {
  message: "Several models are available, and none is chosen.",
  buttons: [{ label: "Choose Model", action: "chooseModel" }],
};

const untrusted = (message: string): SetupProblem => ({
  message,
  buttons: [{ label: "Review Project Trust", action: "reviewTrust" }],
});
const UNDECIDED = untrusted(
  "This project's settings wait for your trust. Its hooks do not run until then.",
);
const DECLINED = untrusted("You declined this project's settings, so its hooks do not run.");

export function Welcome({ server, choice, isTour }: ViewState) {
  if (isTour && choice.model === TOUR_MODEL) return <TourWelcome server={server} />;
  const { status, hooks } = server.phase === "running" ? server : {};
  const mayUseSandbox = status?.modes?.includes("sandbox") ?? true;
  return (
    <div class="welcome">
      <header>
        <HookIcon />
        <h1>agent-ls</h1>
        <p>Ask about this project, or ask for a change. Whatever your hooks do is shown here.</p>
        <button class="link" onClick={() => runAction("startTour")}>
          Take the tour
        </button>
      </header>
      <ServerStatus server={server} />
      {status?.needsKey && !choice.model && <ProblemCard problem={NO_KEY} />}
      {status && !status.needsKey && !status.model && !choice.model && (
        <ProblemCard problem={NO_MODEL} />
      )}
      {status?.trust === "undecided" && <ProblemCard problem={UNDECIDED} />}
      {status?.trust === "declined" && <ProblemCard problem={DECLINED} />}
      {status && mayUseSandbox && (choice.mode ?? status.mode) !== "sandbox" && <SandboxOffer />}
      {status && (status.isMasking ? <MaskingIsOn /> : <MaskingOffer />)}
      {hooks && <HookList hooks={hooks} />}
    </div>
  );
}

function SandboxOffer() {
  return (
    <section class="card offer" aria-label="Sandbox mode">
      <p>
        In sandbox mode the agent works without asking, and its commands can change only this
        project.
      </p>
      <button class="secondary" onClick={() => postToHost({ type: "chooseMode", mode: "sandbox" })}>
        <Icon name="shield" />
        Use sandbox mode
      </button>
    </section>
  );
}

function MaskingOffer() {
  return (
    <section class="card offer" aria-label="Secret masking">
      <p>
        With masking, secrets from .env files and the environment, and well-known tokens, are
        replaced before anything goes to a model.
      </p>
      <button class="secondary" onClick={() => runAction("turnOnMasking")}>
        <Icon name="eye-closed" />
        Mask secrets
      </button>
    </section>
  );
}

function MaskingIsOn() {
  return (
    <p class="masking-on" role="status">
      <Icon name="eye-closed" />
      {MASKING_IS_ON}
    </p>
  );
}

function HookList({ hooks }: { hooks: HookSummary[] }) {
  return (
    <section class="hook-list" aria-label="Hooks">
      <div class="heading">
        <h2>{hooks.length === 1 ? "1 hook" : `${hooks.length || "No"} hooks`} found</h2>
        <button class="link" onClick={() => runAction("newHook")}>
          New hook
        </button>
      </div>
      <ul>
        {hooks.map((hook, index) => (
          <li key={index}>
            <HookIcon />
            <HookLink hookId={hook.hookId} hint={hook.problem ?? hook.event}>
              {revealHidden(hook.displayName)}
            </HookLink>
            <small>{inactiveReason(hook) ?? hook.event}</small>
          </li>
        ))}
      </ul>
    </section>
  );
}
