import { revealHidden } from "../../shared/plainText";
import { Icon } from "./Icon";

/** Says why something that the user gave is not attached. */
export function NotAttached({ problems = [] }: { problems?: string[] }) {
  if (problems.length === 0) return null;
  return (
    <div class="event-row not-attached" data-tone="warning" role="alert">
      <Icon name="warning" />
      <p>{revealHidden(problems.join("\n"))}</p>
    </div>
  );
}
