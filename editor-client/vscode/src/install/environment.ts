/**
 * The server's private Python environment.
 *
 * Each attempt builds in a new folder and marks it as ready last. So no lock is needed: two
 * windows never write to one folder, and an install that was cut short is never used.
 */

import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, mkdtemp, readdir, readFile, rm, stat, utimes, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { findInstaller, run, succeeds } from "./installers";
import { platform } from "./platform";

const PREFIX = "python-";
const READY = "ready";
// Another window may still run an earlier version, so its environment is kept for a while.
const KEEP_UNUSED_MS = 14 * 24 * 3600_000;

export class NoInstallerError extends Error {}

export interface Reporter {
  step(title: string): void;
  log(text: string): void;
}

/** Finds or builds the environment for one version of the server. Each start makes its own. */
export class Environment {
  private constructor(
    private readonly storage: string,
    private readonly wheel: string,
    private readonly requirements: string,
    private readonly name: string,
  ) {}

  /** Returns the environment for the wheel and requirements in `bundle`, kept in `storage`. */
  static async of(bundle: string, storage: string): Promise<Environment> {
    const wheelName = (await readdir(bundle)).find((name) => name.endsWith(".whl"));
    if (!wheelName) throw new Error(`${bundle} holds no wheel. Install the extension again.`);
    const wheel = join(bundle, wheelName);
    const requirements = join(bundle, "requirements.lock");
    const hash = createHash("sha256")
      .update(await readFile(wheel))
      .update(await readFile(requirements))
      .digest("hex");
    await mkdir(storage, { recursive: true });
    return new Environment(storage, wheel, requirements, `${PREFIX}${hash.slice(0, 12)}-`);
  }

  /** Returns the Python of a finished install that still works. */
  async find(): Promise<string | undefined> {
    for (const folder of await this.folders(this.name)) {
      const python = join(folder, platform.pythonPath);
      if (!existsSync(join(folder, READY))) continue;
      if (!(await succeeds([python, "-I", "-c", "import agent_ls"], this.storage))) continue;
      await utimes(folder, new Date(), new Date());
      return python;
    }
    return undefined;
  }

  /** Installs the server in a new folder, and returns its Python. */
  async build(reporter: Reporter): Promise<string> {
    const installer = await findInstaller(this.storage);
    if (!installer) throw new NoInstallerError();
    const folder = await mkdtemp(join(this.storage, this.name));
    const python = join(folder, platform.pythonPath);
    try {
      reporter.step("Creating a Python environment");
      reporter.log(await run(installer.create(folder), this.storage));
      reporter.step("Installing the server");
      const install = installer.install(python, this.requirements, this.wheel);
      reporter.log(await run(install, this.storage));
      await writeFile(join(folder, READY), "");
    } catch (error) {
      await rm(folder, { recursive: true, force: true });
      throw error;
    }
    await this.removeUnused();
    return python;
  }

  private async removeUnused(): Promise<void> {
    // Settled, not all: a folder that is locked or already gone is no reason not to start.
    await Promise.allSettled(
      (await this.folders(PREFIX)).map(async (folder) => {
        const unusedMs = Date.now() - (await stat(folder)).mtimeMs;
        if (unusedMs > KEEP_UNUSED_MS) await rm(folder, { recursive: true });
      }),
    );
  }

  private async folders(prefix: string): Promise<string[]> {
    const names = (await readdir(this.storage)).filter((name) => name.startsWith(prefix));
    return names.sort().map((name) => join(this.storage, name));
  }
}
