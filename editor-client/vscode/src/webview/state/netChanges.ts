/** What a whole turn did to the files. */

import type { ChangedFile, FilesChanged, NetChange } from "../../protocol";
import { diffLines } from "../../shared/diffLines";
import type { ToolItem, Turn } from "./reducer";
import { toolsIn } from "./selectors";

/** Returns the server's net difference, or the sum of the turn's calls if it sent none. */
export function netChangesOf({ filesChanged, items }: Turn): Omit<FilesChanged, "type"> {
  if (filesChanged) return filesChanged;
  const files = new Map<string, NetChange>();
  for (const { uri, kind, diff = "" } of toolsIn(items).flatMap(lastingChangesOf)) {
    const file = files.get(uri) ?? { uri, kind, added: 0, removed: 0 };
    if (file.kind === "created" && kind === "deleted") {
      files.delete(uri);
      continue;
    }
    if (files.has(uri) && file.kind !== "created")
      file.kind = kind === "deleted" ? kind : "modified";
    for (const line of diffLines(diff))
      if (line.kind === "added" || line.kind === "removed") file[line.kind]++;
    files.set(uri, file);
  }
  return { files: [...files.values()] };
}

function lastingChangesOf({ uri, diff, changes = [] }: ToolItem): ChangedFile[] {
  const others = changes.filter(({ isPutBack }) => !isPutBack);
  const kind = diff?.startsWith("--- /dev/null\n") ? "created" : "modified";
  return uri ? [{ uri, kind, diff }, ...others] : others;
}
