/** The row for something that a hook did, or that happened to the turn. */

import { useState } from "preact/hooks";
import { shownName } from "../../shared/hookNames";
import { revealHidden, revealReordering } from "../../shared/plainText";
import { HookLink, RunLink } from "../components/HookLink";
import { Icon } from "../components/Icon";
import { postToHost } from "../host";
import type { EventItem } from "../state/reducer";
import { layoutOf } from "./eventLayout";

const SHORT_TEXT = /^(?:.{0,100}\n?){0,4}/;

export function EventRow({ event }: { event: EventItem }) {
  const { icon, tone, hooks, headline, aside, text } = layoutOf(event);
  const isWhole = event.type === "notice" && event._isAnswer;
  const hookId = hooks?.length === 1 ? hooks[0]!.hookId : event._hookId;
  const run = hookId && event._runId ? { hookId, runId: event._runId } : undefined;
  return (
    <div class="event-row" data-type={event.type} data-tone={tone}>
      <Icon name={icon} />
      <div>
        {headline && (
          <div class="headline">
            <span>
              {hooks?.map((hook, index) => (
                <b key={index}>
                  <HookLink hookId={hook.hookId}>{revealHidden(shownName(hook))}</HookLink>
                  {index < hooks.length - 1 ? ", " : " "}
                </b>
              ))}
              {run ? (
                <RunLink {...run}>{revealReordering(headline)}</RunLink>
              ) : (
                revealReordering(headline)
              )}
            </span>
            {aside && <small>{aside}</small>}
          </div>
        )}
        {text && <Collapsible text={revealReordering(text.trim())} isWhole={isWhole} />}
        {run && !headline && (
          <button class="link" onClick={() => postToHost({ type: "showHookRun", ...run })}>
            Show this run
          </button>
        )}
      </div>
    </div>
  );
}

function Collapsible({ text, isWhole }: { text: string; isWhole?: boolean }) {
  const [isOpen, setOpen] = useState(false);
  const short = SHORT_TEXT.exec(text)![0];
  if (isWhole || short === text) return <p>{text}</p>;
  return (
    <p>
      {isOpen ? text : `${short.trimEnd()}…`}{" "}
      <button class="link" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
        {isOpen ? "Show less" : "Show all"}
      </button>
    </p>
  );
}
