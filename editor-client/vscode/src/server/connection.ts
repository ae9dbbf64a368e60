/** One run of the server's process, spoken to over LSP. */

import { spawn } from "node:child_process";
import * as vscode from "vscode";
import {
  CloseAction,
  ErrorAction,
  LanguageClient,
  RevealOutputChannelOn,
  type StaticFeature,
} from "vscode-languageclient/node";
import type { Choice } from "../shared/messages";
import { activeFile, diagnostics } from "../editor/activeFile";
import { messageOf } from "../shared/plainText";
import { CannotStart, startFailed } from "./setupProblems";
import type * as wire from "../protocol";

interface Requests {
  "agent/prompt": [wire.PromptParams, wire.PromptResult];
  "agent/cancel": [wire.CancelParams, wire.Empty];
  "agent/listSessions": [wire.ListSessionsParams, wire.ListSessionsResult];
  "agent/loadSession": [wire.SessionParams, Choice & { events: wire.AgentEvent[] }];
  "agent/undo": [wire.UndoParams, wire.UndoResult];
  "agent/listModels": [wire.Empty, wire.ListModelsResult];
  "agent/listCommands": [wire.Empty, wire.ListCommandsResult];
  "agent/_setKey": [wire.SetKeyParams, wire.Empty];
  "agent/_status": [wire.OnScreen, wire.Status];
  "agent/_doctor": [wire.Empty, wire.DoctorResult];
  "agent/_reviewTrust": [wire.Empty, wire.Empty];
  "agent/_renameSession": [wire.RenameSessionParams, wire.Empty];
  "agent/_deleteSession": [wire.SessionParams, wire.Empty];
  "agent/_exportSession": [wire.SessionParams, wire.Document];
  "agent/_findFiles": [wire.FindFilesParams, wire.FindFilesResult];
  "agent/_original": [wire.ChangedFileParams, wire.Document];
  "agent/_revertFile": [wire.ChangedFileParams, wire.UndoResult];
  "agent/_listHooks": [wire.OnScreen, wire.ListHooksResult];
  "agent/_switchHook": [wire.SwitchHookParams, wire.Empty];
  "agent/_listRecipes": [wire.Empty, wire.ListRecipesResult];
  "agent/_addHook": [wire.AddHookParams, wire.AddHookResult];
}

export type Request = <M extends keyof Requests>(
  method: M,
  params: Requests[M][0],
) => Promise<Requests[M][1]>;

export interface Connection {
  request: Request;
  close(): Promise<void>;
}

export interface Handlers {
  event(event: wire.AgentEvent): void;
  approve(question: wire.ApproveParams, withdrawn: AbortSignal): Promise<wire.Answer | null>;
  hooksChanged(): void;
  died(): void;
}

const agentCapability: StaticFeature = {
  fillClientCapabilities(capabilities) {
    capabilities.experimental = {
      agentLs: { version: 1, save: {}, diagnostics: {}, activeFile: {} },
    };
  },
  initialize() {},
  getState: () => ({ kind: "static" }),
  clear() {},
};

/** The library's own error toasts name no cure, and would repeat ours. */
class QuietClient extends LanguageClient {
  override error(message: string, data?: unknown): void {
    super.error(message, data, false);
  }
}

export async function connect(
  python: string,
  project: vscode.WorkspaceFolder,
  log: vscode.LogOutputChannel,
  handlers: Handlers,
): Promise<Connection> {
  const death = new AbortController();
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
        death.abort();
        return { action: CloseAction.DoNotRestart, handled: true };
      },
    },
  });
  client.registerFeature(agentCapability);
  client.onNotification("agent/event", (event: wire.AgentEvent) => handlers.event(event));
  client.onNotification("agent/_hooksChanged", () => handlers.hooksChanged());
  client.onRequest("agent/_diagnostics", diagnostics);
  client.onRequest("agent/_activeFile", activeFile);
  client.onRequest(
    "agent/approve",
    (question: wire.ApproveParams, token: vscode.CancellationToken) =>
      handlers.approve(question, AbortSignal.any([death.signal, signalOf(token)])),
  );
  // A file that the server wrote behind an unsaved buffer would raise a conflict at the next save.
  client.onRequest("agent/_save", async ({ uri }: wire.SaveParams): Promise<wire.Empty> => {
    const document = await vscode.workspace.openTextDocument(vscode.Uri.parse(uri));
    if (document.isDirty && !(await document.save())) throw new Error("It was not saved.");
    return {};
  });

  try {
    await client.start();
  } catch (error) {
    throw new CannotStart(startFailed(stderr || messageOf(error)));
  }
  death.signal.addEventListener("abort", () => handlers.died());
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
