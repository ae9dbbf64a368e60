import * as vscode from "vscode";
import type { ServerState } from "./shared/messages";

interface State {
  server: ServerState;
  isBusy: boolean;
  questions: number;
}

interface Appearance {
  icon: string;
  label: string;
  severity?: "warning" | "error";
}

/** Shows the server's state in the status bar, for the life of the window. */
export class StatusBar {
  private readonly item = vscode.window.createStatusBarItem(
    "agent-ls.state",
    vscode.StatusBarAlignment.Right,
  );

  constructor(command: string) {
    this.item.name = "agent-ls";
    this.item.tooltip = "Open the agent-ls chat";
    this.item.command = command;
  }

  show(state: State): void {
    const { icon, label, severity } = appearanceOf(state);
    const text = `$(${icon}) agent-ls: ${label}`;
    if (text === this.item.text) return;
    this.item.text = text;
    this.item.accessibilityInformation = { label: `agent-ls: ${label}` };
    this.item.backgroundColor =
      severity && new vscode.ThemeColor(`statusBarItem.${severity}Background`);
    this.item.show();
  }

  dispose(): void {
    this.item.dispose();
  }
}

function appearanceOf({ server, isBusy, questions }: State): Appearance {
  if (server.phase === "stopped") return { icon: "circle-large-outline", label: "not started" };
  if (server.phase === "starting") return { icon: "loading~spin", label: "starting" };
  if (server.phase === "failed") return { icon: "error", label: "cannot start", severity: "error" };
  if (questions) return { icon: "question", label: "waits for you", severity: "warning" };
  if (isBusy) return { icon: "loading~spin", label: "working" };
  if (server.status.needsKey) return { icon: "key", label: "needs a key" };
  if (server.status.trust === "trusted") return { icon: "check", label: "ready" };
  return { icon: "shield", label: "project not trusted" };
}
