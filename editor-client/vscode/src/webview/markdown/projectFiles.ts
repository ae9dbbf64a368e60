/** Knows which of the names on screen stand for files of the project, by asking the host. */

import { useSyncExternalStore } from "preact/compat";
import { useCallback } from "preact/hooks";
import { onHostMessage, postToHost } from "../host";

// A name that is still streaming is replaced within this time, and so is mostly not asked about.
const BATCH_MS = 250;
const MAX_NAMES_PER_REQUEST = 500;

const listenersByName = new Map<string, Set<() => void>>();
const asked = new Set<string>();
const files = new Set<string>();
let isScheduled = false;

/** Returns whether the name stands for a file, which is false until the host has answered. */
export function useIsFile(name: string): boolean {
  const subscribe = useCallback((listener: () => void) => watch(name, listener), [name]);
  return useSyncExternalStore(subscribe, () => files.has(name));
}

/** Asks about every name again, for when files may have come or gone. Links stay meanwhile. */
export function recheckReferences(): void {
  asked.clear();
  scheduleRequest();
}

function watch(name: string, listener: () => void): () => void {
  const listeners = listenersByName.get(name) ?? new Set();
  listenersByName.set(name, listeners.add(listener));
  if (!asked.has(name)) scheduleRequest();
  return () => {
    listeners.delete(listener);
    if (listeners.size === 0) listenersByName.delete(name);
  };
}

function scheduleRequest(): void {
  if (!isScheduled) setTimeout(request, BATCH_MS);
  isScheduled = true;
}

function request(): void {
  isScheduled = false;
  const names = [...listenersByName.keys()].filter((name) => !asked.has(name));
  for (const name of names) asked.add(name);
  while (names.length > 0) {
    postToHost({ type: "resolveFiles", names: names.splice(0, MAX_NAMES_PER_REQUEST) });
  }
}

onHostMessage("filesResolved", ({ names, found }) => {
  for (const name of names) {
    if (found.includes(name)) files.add(name);
    else files.delete(name);
    listenersByName.get(name)?.forEach((listener) => listener());
  }
});
