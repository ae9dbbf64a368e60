import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { ImageBlock } from "../protocol";

// As Base64, which makes this 15 MB of images.
const MAX_CHARS = 20_000_000;

/**
 * Stores the draft's images in a file, so that they outlast a reload. The webview's own state is
 * written at each key, for which images are too large.
 */
export class DraftImages {
  private readonly file?: string;

  /** Takes the window's storage folder. A window without a project has none. */
  constructor(storage?: string) {
    this.file = storage && join(storage, "draft-images.json");
  }

  read(): ImageBlock[] {
    try {
      return this.file ? (JSON.parse(readFileSync(this.file, "utf8")) as ImageBlock[]) : [];
    } catch {
      return [];
    }
  }

  write(images: ImageBlock[]): void {
    if (!this.file) return;
    const kept: ImageBlock[] = [];
    let room = MAX_CHARS;
    for (const image of images) {
      if (image.data.length > room) continue;
      room -= image.data.length;
      kept.push(image);
    }
    if (kept.length === 0) return rmSync(this.file, { force: true });
    mkdirSync(dirname(this.file), { recursive: true });
    writeFileSync(this.file, JSON.stringify(kept), { mode: 0o600 });
  }
}
