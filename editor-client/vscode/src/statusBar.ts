/** The server's state in the status bar. A click opens the chat. */

import * as vscode from "vscode";
import type { ServerState } from "./shared/messages";

interface Facts {
  server: ServerState;
  isBusy: boolean;
  questions: number;
}

interface Look {
  icon: string;
  words: string;
  alarm?: "warning" | "error";
}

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

  show(facts: Facts): void {
    const { icon, words, alarm } = lookOf(facts);
    const text = `$(${icon}) agent-ls: ${words}`;
    if (text === this.item.text) return;
    this.item.text = text;
    this.item.accessibilityInformation = { label: `agent-ls: ${words}` };
    this.item.backgroundColor = alarm && new vscode.ThemeColor(`statusBarItem.${alarm}Background`);
    this.item.show();
  }

  dispose(): void {
    this.item.dispose();
  }
}

function lookOf({ server, isBusy, questions }: Facts): Look {
  if (server.phase === "stopped") return { icon: "circle-large-outline", words: "not started" };
  if (server.phase === "starting") return { icon: "loading~spin", words: "starting" };
  if (server.phase === "failed") return { icon: "error", words: "cannot start", alarm: "error" };
  if (questions) return { icon: "question", words: "waits for you", alarm: "warning" };
  if (isBusy) return { icon: "loading~spin", words: "working" };
  if (server.status.needsKey) return { icon: "key", words: "needs a key" };
  if (server.status.trust === "trusted") return { icon: "check", words: "ready" };
  return { icon: "shield", words: "project not trusted" };
}
