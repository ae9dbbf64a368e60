/** What a command's row shows of the sandbox while it is closed. */

import { revealHidden } from "../../../shared/plainText";
import { Icon } from "../../components/Icon";
import type { ToolItem } from "../../state/reducer";

/** The mark in the row's heading, whose label says the same in words. */
export function SandboxMark({ sandbox }: Pick<ToolItem, "sandbox">) {
  if (sandbox !== "inside" && sandbox !== "outside") return null;
  return (
    <span class="sandbox-mark" data-sandbox={sandbox}>
      <Icon name={sandbox === "inside" ? "shield" : "unlock"} />
      {sandbox === "outside" && <small>outside</small>}
    </span>
  );
}

export function Refusals({ refusals }: Pick<ToolItem, "refusals">) {
  if (!refusals?.length) return null;
  return (
    <ul class="refusals" aria-label="Refused by the sandbox">
      {refusals.map((refusal, index) => (
        <li key={index}>{revealHidden(refusal)}</li>
      ))}
    </ul>
  );
}
