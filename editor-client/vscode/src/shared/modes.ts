import type { Mode } from "./messages";

export const MODES: Record<Mode, { name: string; meaning: string }> = {
  plan: { name: "Plan", meaning: "Only reads, then proposes a plan" },
  ask: { name: "Ask", meaning: "Asks before edits and commands" },
  edit: { name: "Edit", meaning: "Edits unasked, and asks before commands" },
  sandbox: { name: "Sandbox", meaning: "Edits unasked, and runs commands unasked in a sandbox" },
  auto: { name: "Auto", meaning: "Runs everything that no rule or hook stops" },
};
