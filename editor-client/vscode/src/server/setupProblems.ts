/** Each way in which the server can fail to start, with its cause and its cure. */

import type { Problem } from "../shared/messages";
import { platform } from "../install/platform";

const TRY_AGAIN = { label: "Try Again", action: "tryAgain" } as const;
const SHOW_LOG = { label: "Show Log", action: "showLog" } as const;

export class CannotStart extends Error {
  constructor(readonly problem: Problem) {
    super(problem.message);
  }
}

export const noFolder: Problem = {
  message: "No folder is open. The agent works on the files of one project.",
  cures: [{ label: "Open Folder", action: "openFolder" }],
};

export const restrictedMode: Problem = {
  message:
    "This folder is in Restricted Mode. The agent edits files and runs commands, " +
    "so it starts only once you trust the folder.",
  cures: [{ label: "Manage Workspace Trust", action: "trustWorkspace" }],
};

export const noInstaller: Problem = {
  message:
    "The server needs uv, or Python 3.11 or later with venv and pip, and neither was found. " +
    "Install uv, which supplies Python, and try again.",
  detail: platform.installUvCommand,
  cures: [{ label: "Install uv in a Terminal", action: "installUv" }, TRY_AGAIN],
};

export const installFailed = (output: string): Problem => ({
  message:
    "The server could not be installed. The first start downloads Python packages, " +
    "so check the network, any proxy and the free disk space, and try again.",
  detail: lastLines(output),
  cures: [TRY_AGAIN, SHOW_LOG],
});

export const startFailed = (output: string): Problem => ({
  message: "The server did not start. The log has all that it printed.",
  detail: lastLines(output),
  cures: [TRY_AGAIN, SHOW_LOG],
});

export const keepsCrashing: Problem = {
  message: "The server keeps stopping, so it was not started again. The log may say why.",
  cures: [TRY_AGAIN, SHOW_LOG],
};

function lastLines(text: string): string {
  return text.trim().split("\n").slice(-8).join("\n");
}
