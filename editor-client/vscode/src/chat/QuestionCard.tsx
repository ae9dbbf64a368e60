/** The whole of a question, of which the quick pick may have room for only a part. */

import { revealHidden } from "../plainText";
import { Icon } from "./Icon";
import type { QuestionItem } from "./reducer";

export function QuestionCard({ question, answer }: QuestionItem) {
  const { title, message, command, diff, options } = question;
  const chosen = options.find(({ id }) => id === answer?.optionId);
  const isDenied = !chosen || chosen.id === "deny";
  return (
    <div class="card question" data-answer={answer?.optionId ?? "none"}>
      <div class="heading">
        <Icon name="ask" />
        <b>{revealHidden(title)}</b>
      </div>
      {message && <p>{revealHidden(message)}</p>}
      {command && <pre class="command">{revealHidden(command)}</pre>}
      {diff && <Diff diff={diff} />}
      {answer ? (
        <div class="heading answer">
          <Icon name={isDenied ? "cross" : "check"} />
          {[chosen?.label ?? "Deny", answer.note].filter(Boolean).join(": ")}
        </div>
      ) : (
        <div class="answer">Answer at the top of the window.</div>
      )}
    </div>
  );
}

const LINE_KINDS: Record<string, string> = { "+": "added", "-": "removed", "@": "place" };

function Diff({ diff }: { diff: string }) {
  const lines = revealHidden(diff).replace(/\n$/, "").split("\n");
  const firstHunk = lines.findIndex((line) => line.startsWith("@@"));
  return (
    <pre class="diff">
      {lines.map((line, index) => (
        <div key={index} class={index < firstHunk ? "place" : LINE_KINDS[line.charAt(0)]}>
          {line || " "}
        </div>
      ))}
    </pre>
  );
}
