import * as vscode from "vscode";

/**
 * Runs a quick pick, from which Escape leads back to the chat if `isFromChat`. VS Code gives the
 * focus back to anything but a webview.
 */
export async function withEscapeToChat<Result>(
  isFromChat: boolean,
  pick: () => Promise<Result>,
): Promise<Result> {
  switchKeybinding(isFromChat);
  try {
    return await pick();
  } finally {
    switchKeybinding(false);
  }
}

/** A keybinding, since the API cannot tell Escape from F1, whose palette needs the focus. */
function switchKeybinding(isOn: boolean): void {
  void vscode.commands.executeCommand("setContext", "agent-ls.isAskingFromChat", isOn);
}
