/** The names under which hooks are shown. A chat that version 0.1.0 stored has no display names. */

import type { HookSays } from "../protocol";

export type Named = { displayName?: string } & ({ hook: string } | { name: string });

export function shownName(named: Named): string {
  return named.displayName || ("hook" in named ? named.hook : named.name);
}

/** Returns the hooks that a merged message is from. A hook that ran alone always counts. */
export function speakersIn<Hook extends { message: string }>(hooks: Hook[]): Hook[] {
  return hooks.filter(({ message }) => message || hooks.length === 1);
}

/** Returns the message, with display names in the lines `[name] message` that it starts with. */
export function shownMessage(message: string, hooks: HookSays[]): string {
  const speakers = hooks.filter((hook) => hook.message);
  const merged = speakers.map((hook) => `[${hook.name}] ${hook.message}`).join("\n");
  const shown = speakers.map((hook) => `[${shownName(hook)}] ${hook.message}`).join("\n");
  return message.startsWith(merged) ? shown + message.slice(merged.length) : message;
}
