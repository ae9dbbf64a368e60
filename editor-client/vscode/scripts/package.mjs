// Builds agent-ls.vsix: the bundles, the tour, the server's wheel and its locked requirements.

import { createVSIX } from "@vscode/vsce";
import { build } from "esbuild";
import { spawnSync } from "node:child_process";
import { copyFileSync, cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import process from "node:process";
import { fileURLToPath } from "node:url";

const ROOT = "../..";

async function bundle(options) {
  const common = { bundle: true, minify: true, metafile: true, outdir: "dist" };
  const { metafile } = await build({ absWorkingDir: process.cwd(), ...common, ...options });
  return Object.keys(metafile.inputs);
}

/** The licences of bundled packages ask that their text goes with each copy. */
function writeLicences(inputs) {
  const folders = inputs.flatMap(
    (input) => input.match(/.*node_modules\/(?:@[^/]+\/)?[^/]+/) ?? [],
  );
  const texts = [...new Set(folders)].sort().flatMap((folder) =>
    readdirSync(folder)
      .filter((name) => /^licen[cs]e/i.test(name))
      .map((name) => `== ${folder}\n\n${readFileSync(join(folder, name), "utf8")}`),
  );
  writeFileSync("dist/third-party-licences.txt", texts.join("\n\n"));
}

function buildWheel() {
  const args = ["build", "--quiet", "--wheel", "--out-dir", "server", ROOT];
  const { error, status } = spawnSync("uv", args, { stdio: "inherit" });
  if (error) process.stderr.write(`uv builds the server's wheel, and must be on PATH: ${error}\n`);
  if (status !== 0) process.exit(1);
}

process.chdir(join(dirname(fileURLToPath(import.meta.url)), ".."));
for (const folder of ["dist", "server"]) rmSync(folder, { recursive: true, force: true });

writeLicences([
  ...(await bundle({
    entryPoints: ["src/extension.ts"],
    platform: "node",
    target: "node20",
    external: ["vscode"],
  })),
  ...(await bundle({
    entryPoints: [
      { in: "src/webview/main.tsx", out: "chat" },
      { in: "src/webview/styles/index.css", out: "chat" },
      { in: "src/webview/hookPage/main.tsx", out: "hookPage" },
      { in: "src/webview/styles/hookPage.css", out: "hookPage" },
    ],
    target: "chrome122",
    loader: { ".ttf": "file" },
  })),
]);
cpSync(join(ROOT, "examples/tour"), "dist/tour", { recursive: true });
buildWheel();
copyFileSync(join(ROOT, "requirements.lock"), "server/requirements.lock");
copyFileSync(join(ROOT, "LICENSE"), "LICENSE");
await createVSIX({
  packagePath: "agent-ls.vsix",
  dependencies: false,
  allowMissingRepository: true,
});
