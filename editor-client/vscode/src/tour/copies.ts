import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { cp, mkdtemp, readdir, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

/**
 * Makes and resets copies of the tour's project. Each has a record in the extension's storage, which
 * names its chat. Nothing in a folder can make it a copy, so a cloned repository is never reset.
 */
export class TourCopies {
  constructor(
    private readonly bundled: string,
    private readonly records: string,
  ) {}

  /** Makes a copy in the temporary folder, and returns its path. */
  async create(): Promise<string> {
    const folder = join(await mkdtemp(join(tmpdir(), "agent-ls-tour-")), "shop");
    await cp(this.bundled, folder, { recursive: true });
    this.record(folder);
    return folder;
  }

  has(folder: string): boolean {
    return existsSync(this.recordOf(folder));
  }

  /** Records that the folder is a copy, and which chat plays the tour there. */
  record(folder: string, chatId = ""): void {
    mkdirSync(this.records, { recursive: true });
    writeFileSync(this.recordOf(folder), chatId);
  }

  chatIdIn(folder: string): string {
    return readFileSync(this.recordOf(folder), "utf8");
  }

  /**
   * Puts a copy's files back to the start, and returns the folder that has them as they were. The
   * copy's own folder stays, since the server runs in it.
   */
  async reset(folder: string): Promise<string> {
    if (!this.has(folder)) throw new Error(`${folder} is not a copy of the tour.`);
    const earlier = await mkdtemp(join(tmpdir(), "agent-ls-tour-earlier-"));
    await cp(folder, earlier, { recursive: true, verbatimSymlinks: true });
    for (const name of await readdir(folder)) await rm(join(folder, name), { recursive: true });
    await cp(this.bundled, folder, { recursive: true });
    return earlier;
  }

  private recordOf(folder: string): string {
    // On Windows, VS Code gives the drive's letter in lower case.
    const path = resolve(folder).replace(/^[A-Z]:/, (drive) => drive.toLowerCase());
    return join(this.records, createHash("sha256").update(path).digest("hex"));
  }
}
