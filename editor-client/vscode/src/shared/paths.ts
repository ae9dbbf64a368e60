/** Names for the files that URIs stand for. */

import type { FileBlock } from "../protocol";
import { revealHidden } from "./plainText";

export function pathOf(uri: string): string {
  const path = uri.replace(/^(file:\/\/|untitled:)/, "").replace(/\/$/, "");
  try {
    return revealHidden(decodeURIComponent(path));
  } catch {
    return path;
  }
}

export function nameOf(uri: string): string {
  return pathOf(uri).split("/").at(-1)!;
}

/** Returns the file's folder, relative to the project if it is in it. */
export function folderOf(uri: string, root = ""): string {
  const folder = pathOf(uri).slice(0, -nameOf(uri).length);
  const project = `${pathOf(root)}/`;
  return (root && folder.startsWith(project) ? folder.slice(project.length) : folder).slice(0, -1);
}

/** Returns an attachment's label, such as `cart.py:3-5`. */
export function labelOf({ uri, range }: FileBlock): string {
  if (!range) return nameOf(uri);
  const { start, end } = range;
  // A selection that ends at the start of a line holds nothing of that line.
  const [first, last] = [start.line + 1, end.character === 0 ? end.line : end.line + 1];
  return `${nameOf(uri)}:${last > first ? `${first}-${last}` : first}`;
}
