/** Says whether a command was confined, in the terminal's words. */

import type { ToolItem } from "./reducer";

export const PLACES = { inside: "Ran in the sandbox.", outside: "Ran outside the sandbox." };

/** Returns where a command ran. Another tool has no such sentence, nor has a denied command. */
export function confinementOf({ call, status, sandbox }: ToolItem): string | undefined {
  if (sandbox) return PLACES[sandbox];
  if (call.name !== "run_shell_command") return undefined;
  if (status === "ok") return "Ran with the sandbox off.";
  // It may have failed before it started, with the sandbox on.
  return status === "error" ? "Did not run in the sandbox." : undefined;
}
