import type { ShownJob } from "../shared/messages";
import { revealHidden } from "../shared/plainText";
import { Icon, IconButton } from "./components/Icon";
import { postToHost } from "./host";

/** The background commands that are running, each with a button that stops it. */
export function Jobs({ jobs }: { jobs: ShownJob[] }) {
  if (jobs.length === 0) return null;
  return (
    <ul class="jobs" aria-label="Running in the background">
      {jobs.map(({ sessionId, id, command, isOfOtherChat }) => {
        const shown = revealHidden(command);
        return (
          <li key={`${sessionId} ${id}`}>
            <Icon name="terminal" />
            <code class="clipped" title={shown}>
              {shown}
            </code>
            <small>{isOfOtherChat ? "in another chat" : "running"}</small>
            <IconButton
              icon="stop-circle"
              label={`End ${shown}`}
              hint="Stop this background command"
              onClick={() => postToHost({ type: "stopJob", sessionId, id })}
            />
          </li>
        );
      })}
    </ul>
  );
}
