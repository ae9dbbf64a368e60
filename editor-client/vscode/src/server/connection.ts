/** One run of the server's process, spoken to over LSP. */

import { spawn } from "node:child_process";
import * as vscode from "vscode";
import {
  CloseAction,
  ErrorAction,
  LanguageClient,
  LSPErrorCodes,
  ResponseError,
  RevealOutputChannelOn,
  type StaticFeature,
} from "vscode-languageclient/node";
import { activeFile } from "../editor/activeFile";
import { diagnostics } from "../editor/diagnostics";
import { answerLanguageRequest } from "../language/languageRequest";
import { askForInput } from "../mcp/inputs";
import type * as wire from "../protocol";
import { messageOf } from "../shared/errors";
import type { ServerEvent } from "../shared/messages";
import type { Request } from "./requests";
import { StartError, startFailed } from "./setupProblems";

export interface Connection {
  request: Request;
  close(): Promise<void>;
}

export interface Handlers {
  event(event: ServerEvent): void;
  approve(question: wire.ApproveParams, withdrawn: AbortSignal): Promise<wire.Answer | null>;
  hooksChanged(): void;
  hookPage(page: wire.HookPage): void;
  died(): void;
}

const agentCapability: StaticFeature = {
  fillClientCapabilities(capabilities) {
    capabilities.experimental = {
      agentLs: {
        version: 1,
        save: {},
        diagnostics: {},
        activeFile: {},
        summaries: {},
        _inputs: {},
        _language: {},
        _hookPage: {},
      },
    };
  },
  initialize() {},
  getState: () => ({ kind: "static" }),
  clear() {},
};

/** A client that only logs its errors. The library's toasts name no fix, and would repeat ours. */
class QuietClient extends LanguageClient {
  override error(message: string, data?: unknown): void {
    super.error(message, data, false);
  }
}

/** Starts the server's process and initializes it. Throws StartError if that fails. */
export async function connect(
  python: string,
  project: vscode.WorkspaceFolder,
  log: vscode.LogOutputChannel,
  handlers: Handlers,
): Promise<Connection> {
  const exited = new AbortController();
  let stderr = "";

  function launch() {
    // -I: without it, a json.py in the project would be imported by the server.
    const options = { cwd: project.uri.fsPath, windowsHide: true };
    const child = spawn(python, ["-I", "-m", "agent_ls", "serve"], options);
    child.stderr.on("data", (chunk: Buffer) => (stderr = (stderr + chunk.toString()).slice(-4000)));
    child.on("error", (error) => (stderr += error.message));
    return Promise.resolve(child);
  }

  const client = new QuietClient("agent-ls", "agent-ls", launch, {
    // No `workspaceFolder`: with it, the server would hear of no other folder.
    documentSelector: [{ scheme: "file" }],
    outputChannel: log,
    revealOutputChannelOn: RevealOutputChannelOn.Never,
    initializationFailedHandler: () => false,
    errorHandler: {
      error: () => ({ action: ErrorAction.Continue, handled: true }),
      closed() {
        exited.abort();
        return { action: CloseAction.DoNotRestart, handled: true };
      },
    },
  });
  client.registerFeature(agentCapability);
  client.onNotification("agent/event", (event: ServerEvent) => handlers.event(event));
  client.onNotification("agent/_hooksChanged", () => handlers.hooksChanged());
  client.onNotification("agent/_hookPage", (page: wire.HookPage) => handlers.hookPage(page));
  client.onRequest("agent/_diagnostics", diagnostics);
  client.onRequest("agent/_activeFile", activeFile);
  client.onRequest(
    "agent/_language",
    (params: wire.LanguageParams, token: vscode.CancellationToken) =>
      // The library would put the method's name before the message of any other error.
      answerLanguageRequest(params, token).catch(
        (error: unknown) => new ResponseError(LSPErrorCodes.RequestFailed, messageOf(error)),
      ),
  );
  client.onRequest(
    "agent/approve",
    (question: wire.ApproveParams, token: vscode.CancellationToken) =>
      handlers.approve(question, AbortSignal.any([exited.signal, signalOf(token)])),
  );
  client.onRequest("agent/_input", askForInput);
  // A file that the server wrote behind an unsaved buffer would raise a conflict at the next save.
  client.onRequest("agent/_save", async ({ uri }: wire.SaveParams): Promise<wire.Empty> => {
    const document = await vscode.workspace.openTextDocument(vscode.Uri.parse(uri));
    if (document.isDirty && !(await document.save())) throw new Error("It was not saved.");
    return {};
  });

  try {
    await client.start();
  } catch (error) {
    throw new StartError(startFailed(stderr || messageOf(error)));
  }
  exited.signal.addEventListener("abort", () => handlers.died());
  return {
    request: (method, params) => client.sendRequest(method, params),
    close: async () => (client.isRunning() ? client.stop() : undefined),
  };
}

function signalOf(token: vscode.CancellationToken): AbortSignal {
  const controller = new AbortController();
  if (token.isCancellationRequested) controller.abort();
  token.onCancellationRequested(() => controller.abort());
  return controller.signal;
}
