/** uv and Python are small shell scripts here. tests/vscode installs with the real ones. */

import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { Environment, NoInstallerError } from "../src/install/environment";
import { platform } from "../src/install/platform";

vi.mock("node:fs", { spy: true });

const silent = { step() {}, log() {} };
let root: string;
const at = (...names: string[]) => join(root, ...names);
const environment = () => Environment.of(at("bundle"), at("storage"));
const build = async () => (await environment()).build(silent);
const find = async () => (await environment()).find();
const calls = () => fs.readFileSync(at("calls"), "utf8");

/** It logs each call, and for `venv` copies itself to be that environment's Python. */
function addProgram(path: string, first = "") {
  const script = `#!/bin/sh
echo "in $PWD: $0 $*" >> '${at("calls")}'
${first}
for last; do :; done
case "$*" in venv* | *"-m venv"*) /bin/mkdir "$last/bin"; /bin/cp "$0" "$last/bin/python";; esac`;
  fs.writeFileSync(at(path), script, { mode: 0o755 });
}

describe.skipIf(process.platform === "win32")("the private environment", () => {
  beforeEach(() => {
    root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "agent-ls-")));
    for (const folder of ["bundle", "path", "usual"]) fs.mkdirSync(at(folder));
    fs.writeFileSync(at("bundle/agent_ls.whl"), "one");
    fs.writeFileSync(at("bundle/requirements.lock"), "one");
    vi.stubEnv("PATH", at("path"));
    vi.spyOn(platform, "uvFolders").mockReturnValue([at("usual")]);
  });

  afterEach(() => {
    vi.unstubAllEnvs();
    fs.rmSync(root, { recursive: true });
  });

  test("prefers uv, even off the PATH, and runs it in the storage folder", async () => {
    addProgram("usual/uv");
    addProgram("path/python3");
    await build();
    expect(calls()).toContain(`in ${at("storage")}: ${at("usual/uv")} pip install --no-config`);
    expect(calls()).not.toContain("python3");
  });

  test("without uv, takes pip from the first Python that is new enough", async () => {
    addProgram("path/python3", "exit 1");
    addProgram("path/python3.12");
    const python = await build();
    expect(calls()).toContain("python3.12 -I -m venv");
    expect(calls()).toContain(`${python} -I -m pip install`);
  });

  test("finds a Microsoft Store Python, which only lstat can see", async () => {
    addProgram("path/python");
    const real = await vi.importActual<typeof fs>("node:fs");
    const isAlias = (path: fs.PathLike) => path === at("path/python");
    vi.mocked(fs.existsSync).mockImplementation((path) => !isAlias(path) && real.existsSync(path));
    await build();
    expect(calls()).toContain(`${at("path/python")} -I -m venv`);
  });

  test("with neither, says so, and works once uv is there", async () => {
    await expect(build()).rejects.toThrow(NoInstallerError);
    addProgram("usual/uv");
    expect(await build()).toBe(await find());
  });

  test.each(["agent_ls.whl", "requirements.lock"])("is stale once %s changes", async (name) => {
    addProgram("path/uv");
    await build();
    fs.writeFileSync(at("bundle", name), "two");
    expect(await find()).toBeUndefined();
  });

  test("is not used if its install was cut short, or its Python has gone", async () => {
    addProgram("path/uv");
    fs.rmSync(join(dirname(await build()), "../ready"));
    fs.rmSync(await build());
    expect(await find()).toBeUndefined();
  });

  test("leaves nothing behind when it fails, and gives the installer's words", async () => {
    addProgram("path/uv", '[ "$1" = pip ] && echo "No network" >&2 && exit 1');
    await expect(build()).rejects.toThrow("No network");
    expect(fs.readdirSync(at("storage"))).toEqual([]);
  });

  test("can be built by two windows at once", async () => {
    addProgram("path/uv");
    const pythons = await Promise.all([build(), build()]);
    expect(new Set(pythons.filter((python) => fs.existsSync(python))).size).toBe(2);
    expect(pythons).toContain(await find());
  });

  test("removes only the environments that have long been unused", async () => {
    addProgram("path/uv");
    const [old, recent] = [await build(), await build()];
    fs.utimesSync(join(dirname(old), ".."), 0, 0);
    await build();
    expect([old, recent].map((python) => fs.existsSync(python))).toEqual([false, true]);
  });
});
