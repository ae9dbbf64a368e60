/** What the composer offers after `@` and `/`. */

import { posix } from "node:path";
import type { Request } from "../../server/requests";
import type { Completion } from "../../shared/messages";
import { pathBlock } from "./mentions";

const PROBLEMS: Completion = {
  kind: "problems",
  label: "problems",
  detail: "The editor's errors and warnings",
  word: "@problems",
  attachment: { type: "problems" },
};

/** Returns the commands for a word that starts with `/`, or the attachments for one with `@`. */
export function completionsFor(word: string, request: Request): Promise<Completion[]> {
  return (word.startsWith("/") ? commands : mentions)(word.slice(1), request);
}

async function mentions(query: string, request: Request): Promise<Completion[]> {
  const { files } = await request("agent/_findFiles", { query });
  const items = files.map(({ uri, label, isFolder }): Completion => ({
    kind: isFolder ? "folder" : "file",
    label: posix.basename(label),
    detail: posix.dirname(label).replace(/^\.$/, ""),
    word: `@${label}`,
    attachment: pathBlock(uri, isFolder),
  }));
  return PROBLEMS.label.startsWith(query) ? [PROBLEMS, ...items] : items;
}

async function commands(query: string, request: Request): Promise<Completion[]> {
  const { commands } = await request("agent/listCommands", {});
  const matchIndex = (name: string) => name.toLowerCase().indexOf(query.toLowerCase());
  return commands
    .filter(({ name }) => matchIndex(name) >= 0)
    .sort((a, b) => matchIndex(a.name) - matchIndex(b.name))
    .map(({ name, kind, description, argumentHint }) => ({
      kind: kind === "skill" ? "skill" : "command",
      label: [`/${name}`, argumentHint].filter(Boolean).join(" "),
      detail: description,
      word: `/${name}`,
    }));
}
