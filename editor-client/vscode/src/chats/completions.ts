/** What the composer offers after `@` and `/`. */

import { posix } from "node:path";
import type { Completion } from "../shared/messages";
import type { Request } from "../server/connection";
import { pathBlock } from "./mentions";

const PROBLEMS: Completion = {
  kind: "problems",
  label: "problems",
  detail: "The editor's errors and warnings",
  word: "@problems",
  attachment: { type: "problems" },
};

export function completionsFor(word: string, request: Request): Promise<Completion[]> {
  return (word.startsWith("/") ? commands : mentions)(word.slice(1), request);
}

async function mentions(query: string, request: Request): Promise<Completion[]> {
  const { files } = await request("agent/_findFiles", { query });
  const found = files.map(({ uri, label, isFolder }): Completion => ({
    kind: isFolder ? "folder" : "file",
    label: posix.basename(label),
    detail: posix.dirname(label).replace(/^\.$/, ""),
    word: `@${label}`,
    attachment: pathBlock(uri, isFolder),
  }));
  return PROBLEMS.label.startsWith(query) ? [PROBLEMS, ...found] : found;
}

async function commands(query: string, request: Request): Promise<Completion[]> {
  const { commands } = await request("agent/listCommands", {});
  const place = (name: string) => name.toLowerCase().indexOf(query.toLowerCase());
  return commands
    .filter(({ name }) => place(name) >= 0)
    .sort((a, b) => place(a.name) - place(b.name))
    .map(({ name, kind, description, argumentHint }) => ({
      kind: kind === "skill" ? "skill" : "command",
      label: [`/${name}`, argumentHint].filter(Boolean).join(" "),
      detail: description,
      word: `/${name}`,
    }));
}
