/** Installs the server at its first start, and shows the progress. */

import { homedir } from "node:os";
import * as vscode from "vscode";
import { installFailed, noInstaller, StartError } from "../server/setupProblems";
import { messageOf } from "../shared/errors";
import { Environment, NoInstallerError, type Reporter } from "./environment";
import { platform } from "./platform";

/** Returns the Python that runs the server, after installing it if need be. */
export async function serverPython(
  bundle: string,
  storage: string,
  reporter: Reporter,
): Promise<string> {
  try {
    const environment = await Environment.of(bundle, storage);
    return (await environment.find()) ?? (await buildWithProgress(environment, reporter));
  } catch (error) {
    if (error instanceof NoInstallerError) throw new StartError(noInstaller);
    reporter.log(messageOf(error));
    throw new StartError(installFailed(messageOf(error)));
  }
}

function buildWithProgress(environment: Environment, reporter: Reporter): Thenable<string> {
  const options = { location: vscode.ProgressLocation.Notification, title: "Setting up agent-ls" };
  return vscode.window.withProgress(options, (progress) =>
    environment.build({
      log: (text) => reporter.log(text),
      step(title) {
        progress.report({ message: title });
        reporter.step(title);
      },
    }),
  );
}

/** Types the command and leaves Enter to the user. Resolves when the terminal is closed. */
export function offerUvInstall(): Promise<void> {
  const terminal = vscode.window.createTerminal({ name: "Install uv", cwd: homedir() });
  terminal.sendText(platform.installUvCommand, false);
  terminal.show();
  return new Promise((resolve) => {
    const listener = vscode.window.onDidCloseTerminal((closed) => {
      if (closed !== terminal) return;
      listener.dispose();
      resolve();
    });
  });
}
