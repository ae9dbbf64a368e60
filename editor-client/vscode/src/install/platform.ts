/** All that differs between Windows and the other platforms. */

import { homedir } from "node:os";
import { join } from "node:path";

interface Platform {
  programSuffix: string;
  /** Within a virtual environment. */
  pythonPath: string;
  pythonNames: string[];
  /** Where uv's installers put it. An editor that is already running has the PATH of before. */
  uvFolders(): string[];
  installUvCommand: string;
}

const userFolders = () => [
  ...[process.env.UV_INSTALL_DIR, process.env.XDG_BIN_HOME].flatMap((folder) => folder ?? []),
  join(homedir(), ".local", "bin"),
  join(homedir(), ".cargo", "bin"),
];

const windows: Platform = {
  programSuffix: ".exe",
  pythonPath: "Scripts\\python.exe",
  pythonNames: ["py", "python", "python3"],
  uvFolders: () => [
    ...userFolders(),
    join(homedir(), "AppData", "Local", "Microsoft", "WinGet", "Links"),
    join(homedir(), "scoop", "shims"),
  ],
  installUvCommand:
    'powershell -ExecutionPolicy ByPass -c "irm https://astral.sh/uv/install.ps1 | iex"',
};

const posix: Platform = {
  programSuffix: "",
  pythonPath: "bin/python",
  pythonNames: ["python3", "python", "python3.14", "python3.13", "python3.12", "python3.11"],
  uvFolders: () => [...userFolders(), "/opt/homebrew/bin", "/usr/local/bin"],
  installUvCommand: "curl -LsSf https://astral.sh/uv/install.sh | sh",
};

export const platform = process.platform === "win32" ? windows : posix;
