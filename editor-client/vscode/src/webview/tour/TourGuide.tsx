import type { ViewState } from "../../shared/messages";
import { onFirstClick } from "../components/clicks";
import { IconButton } from "../components/Icon";
import { postToHost, runAction } from "../host";
import type { Turn } from "../state/reducer";
import { guidanceOf } from "./guidance";

/** The card above the prompt box that says where the tour is, and what to do now. */
export function TourGuide({ turns, state }: { turns: Turn[]; state: ViewState }) {
  const { title, facts, next, buttons } = guidanceOf(turns, state);
  return (
    <section class="card tour-guide" aria-label="Tour">
      <div class="words" aria-live="polite" aria-atomic="true">
        <h2>{title}</h2>
        {facts.length > 0 && <p>{withNames(facts.join(" "))}</p>}
        <p>{withNames(next)}</p>
      </div>
      <IconButton
        icon="debug-restart"
        label="Start the tour again"
        hint="Start the tour again, and reset this folder's files"
        onClick={onFirstClick(() => runAction("startTour"))}
      />
      {buttons.length > 0 && (
        <div class="remedies">
          {buttons.map(({ label, message }, index) => (
            <button
              key={label}
              class={index ? "secondary" : "primary"}
              onClick={onFirstClick(() => postToHost(message))}
            >
              {label}
            </button>
          ))}
        </div>
      )}
    </section>
  );
}

function withNames(text: string) {
  return text.split("`").map((part, index) => (index % 2 ? <b key={index}>{part}</b> : part));
}
