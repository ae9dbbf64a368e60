/** What a paste or a drop holds. */

import type { ImageBlock } from "../../protocol";

const TYPES = ["image/png", "image/jpeg", "image/gif", "image/webp"];
const MAX_IMAGE_BYTES = 15_000_000;

export interface Transferred {
  images: File[];
  /** The files and folders that it names, as a drop from the explorer does. */
  uris: string[];
  text: string;
  /** A sentence for each file that cannot be attached. */
  problems: string[];
}

export function transferred(transfer: DataTransfer | null): Transferred {
  const data = (type: string) => transfer?.getData(type) ?? "";
  const files = Array.from(transfer?.files ?? []);
  const list = data("application/vnd.code.uri-list") || data("text/uri-list");
  const uris = list.split(/\r?\n/).filter((uri) => /^(file|vscode-remote):/.test(uri));
  // Files that come with their paths are attached by those, so that rules and hooks judge them.
  if (uris.length > 0) return { images: [], uris, text: "", problems: [] };
  return {
    images: files.filter((file) => !problemWith(file)),
    uris,
    text: data("text/plain"),
    problems: files.flatMap((file) => problemWith(file) ?? []),
  };
}

function problemWith({ name, type, size }: File): string | undefined {
  if (!TYPES.includes(type))
    return `${name} was not attached: it is not a PNG, JPEG, GIF or WebP image. Use @ for other files.`;
  return size > MAX_IMAGE_BYTES ? `${name} was not attached: it is over 15 MB.` : undefined;
}

export function imageBlock(file: File): Promise<ImageBlock> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => {
      const data = (reader.result as string).split(",")[1]!;
      resolve({ type: "image", mimeType: file.type, data });
    };
    reader.onerror = () => reject(new Error(`${file.name} was not attached: it cannot be read.`));
    reader.readAsDataURL(file);
  });
}
