/** Each way in which the server can fail to start, with its cause and the buttons that fix it. */

import { platform } from "../install/platform";
import type { SetupProblem } from "../shared/messages";

const TRY_AGAIN = { label: "Try Again", action: "tryAgain" } as const;
const SHOW_LOG = { label: "Show Log", action: "showLog" } as const;

export class StartError extends Error {
  constructor(readonly problem: SetupProblem) {
    super(problem.message);
  }
}

export const noFolder: SetupProblem = {
  message: "No folder is open. The agent works on the files of one project.",
  buttons: [{ label: "Open Folder", action: "openFolder" }],
};

export const restrictedMode: SetupProblem = {
  message:
    "This folder is in Restricted Mode. The agent edits files and runs commands, " +
    "so it starts only once you trust the folder.",
  buttons: [{ label: "Manage Workspace Trust", action: "trustWorkspace" }],
};

export const noInstaller: SetupProblem = {
  message:
    "The server needs uv, or Python 3.11 or later with venv and pip, and neither was found. " +
    "Install uv, which supplies Python, and try again.",
  detail: platform.installUvCommand,
  buttons: [{ label: "Install uv in a Terminal", action: "installUv" }, TRY_AGAIN],
};

export const installFailed = (output: string): SetupProblem => ({
  message:
    "The server could not be installed. The first start downloads Python packages, " +
    "so check the network, any proxy and the free disk space, and try again.",
  detail: lastLines(output),
  buttons: [TRY_AGAIN, SHOW_LOG],
});

export const startFailed = (output: string): SetupProblem => ({
  message: "The server did not start. The log has all that it printed.",
  detail: lastLines(output),
  buttons: [TRY_AGAIN, SHOW_LOG],
});

export const keepsCrashing: SetupProblem = {
  message: "The server keeps stopping, so it was not started again. The log may say why.",
  buttons: [TRY_AGAIN, SHOW_LOG],
};

function lastLines(text: string): string {
  return text.trim().split("\n").slice(-8).join("\n");
}
