import * as vscode from "vscode";
import { guardAlerts } from "./hooks/guardAlerts";
import type { ListHooksResult } from "./protocol";
import type { OpenQuestion } from "./questions/openQuestion";
import type { ChatSummary, ServerState } from "./shared/messages";
import { asLabel } from "./shared/plainText";
import { askingHooks, type Question } from "./shared/questionParts";

const MAX_NAME_CHARS = 30;

interface State {
  server: ServerState;
  hookListing: ListHooksResult;
  chats: ChatSummary[];
  /** The question that a click opens. */
  question?: Pick<OpenQuestion, "question" | "title">;
}

interface Appearance {
  icon: string;
  label: string;
  severity?: "warning" | "error";
  tooltip?: string;
  command?: string;
}

/** Shows the server's state, or who asks, in the status bar, for the life of the window. */
export class StatusBar {
  private readonly item = vscode.window.createStatusBarItem(
    "agent-ls.state",
    vscode.StatusBarAlignment.Right,
  );

  constructor() {
    this.item.name = "agent-ls";
  }

  show(state: State): void {
    const appearance = appearanceOf(state);
    const { icon, label, severity, tooltip = "Open the agent-ls chat" } = appearance;
    const text = `$(${icon}) agent-ls: ${label}`;
    if (text === this.item.text && tooltip === this.item.tooltip) return;
    this.item.tooltip = tooltip;
    this.item.command = appearance.command ?? "agent-ls.focusChat";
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

function appearanceOf({ server, hookListing, chats, question }: State): Appearance {
  const running = chats.filter(({ state }) => state === "running").length;
  if (server.phase === "stopped") return { icon: "circle-large-outline", label: "not started" };
  if (server.phase === "starting") return { icon: "loading~spin", label: "starting" };
  if (server.phase === "failed") return { icon: "error", label: "cannot start", severity: "error" };
  if (question) {
    return {
      icon: "question",
      label: whoAsks(question.question),
      severity: "warning",
      tooltip: asLabel(question.title),
      command: "agent-ls.answerQuestion",
    };
  }
  if (running > 1) return { icon: "loading~spin", label: `${running} chats working` };
  if (running) return { icon: "loading~spin", label: "working" };
  if (server.status.needsKey) return { icon: "key", label: "needs a key" };
  const alerts = guardAlerts(hookListing);
  const [first] = alerts;
  if (first) {
    return {
      icon: "warning",
      label:
        alerts.length > 1
          ? `${alerts.length} guard problems`
          : `${shortened(first.name)} ${first.what}`,
      severity: "warning",
      tooltip: alerts.map(({ name, what }) => `${asLabel(name)} ${what}`).join("\n"),
      command: "agent-ls.hooks.focus",
    };
  }
  if (server.status.trust === "trusted") return { icon: "check", label: "ready" };
  return { icon: "shield", label: "project not trusted" };
}

function shortened(name: string): string {
  return asLabel(name.length > MAX_NAME_CHARS ? `${name.slice(0, MAX_NAME_CHARS)}…` : name);
}

function whoAsks(question: Question): string {
  const names = askingHooks(question);
  if (names.length === 0) return "waits for you";
  const verb = question.kind === "changes" ? "object" : "ask";
  return `${shortened(names.join(", "))} ${verb}${names.length === 1 ? "s" : ""}`;
}
