/** Finds a program that can build a Python environment: uv, or else Python with pip. */

import { execFile } from "node:child_process";
import { lstatSync } from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";
import { platform } from "./platform";

export type Command = [program: string, ...args: string[]];

export interface Installer {
  create(folder: string): Command;
  install(python: string, requirements: string, wheel: string): Command;
}

const CAN_INSTALL = "import ensurepip, sys, venv; sys.exit(sys.version_info < (3, 11))";
const TIMEOUT_MS = 15 * 60_000;

// --no-config: a uv.toml in some parent folder must not choose what gets installed.
const uv = (program: string): Installer => ({
  create: (folder) => [program, "venv", "--no-config", "--no-project", "-p", ">=3.11", folder],
  install: (python, requirements, wheel) => [
    program,
    ...["pip", "install", "--no-config", "--compile-bytecode", "-p", python],
    ...["-r", requirements, wheel],
  ],
});

const pip = (program: string): Installer => ({
  create: (folder) => [program, "-I", "-m", "venv", folder],
  install: (python, requirements, wheel) => [
    python,
    ...["-I", "-m", "pip", "install", "--no-input", "--disable-pip-version-check"],
    ...["-r", requirements, wheel],
  ],
});

export async function findInstaller(cwd: string): Promise<Installer | undefined> {
  const path = (process.env.PATH ?? "").split(delimiter);
  for (const program of programs(["uv"], [...path, ...platform.uvFolders()])) {
    if (await succeeds([program, "--version"], cwd)) return uv(program);
  }
  for (const program of programs(platform.pythonNames, path)) {
    if (await succeeds([program, "-I", "-c", CAN_INSTALL], cwd)) return pip(program);
  }
  return undefined;
}

function programs(names: string[], folders: string[]): string[] {
  return names
    .flatMap((name) => folders.map((folder) => join(folder, name + platform.programSuffix)))
    .filter((program) => isAbsolute(program) && isPresent(program));
}

/** Follows no link: `stat` and `existsSync` fail on the alias of a Microsoft Store app. */
function isPresent(program: string): boolean {
  try {
    return !lstatSync(program).isDirectory();
  } catch {
    return false;
  }
}

/** Returns what the command printed, or rejects with that if it fails. */
export function run([program, ...args]: Command, cwd: string): Promise<string> {
  return new Promise((resolve, reject) => {
    const options = { cwd, timeout: TIMEOUT_MS, maxBuffer: 64_000_000, windowsHide: true };
    execFile(program, args, options, (error, stdout, stderr) => {
      if (error) reject(new Error(stderr.trim() || stdout.trim() || error.message));
      else resolve(stdout + stderr);
    }).stdin?.end();
  });
}

export function succeeds(command: Command, cwd: string): Promise<boolean> {
  return run(command, cwd).then(
    () => true,
    () => false,
  );
}
