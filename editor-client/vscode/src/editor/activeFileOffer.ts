import * as vscode from "vscode";
import type { Server } from "../server/server";
import { setting } from "../settings";
import type { FileAttachment, ViewState } from "../shared/messages";
import { currentEditor, fileBlock } from "./activeFile";

/**
 * Follows the active file, which the prompt box offers as a chip, for the life of the window. A
 * file goes with a prompt by default only once the server has said that it is not ignored.
 */
export class ActiveFileOffer {
  private selectionMoves = 0;
  private readonly isIgnored = new Map<string, boolean>();
  private readonly listeners = vscode.Disposable.from(
    vscode.window.onDidChangeActiveTextEditor(() => void this.check()),
    vscode.workspace.onDidSaveTextDocument(() => void this.check()),
    vscode.window.onDidChangeTextEditorSelection(({ kind }) => {
      if (kind !== undefined) this.selectionMoves++;
      this.changed();
    }),
  );

  constructor(
    private readonly server: Server,
    private readonly changed: () => void,
  ) {}

  get state(): Pick<ViewState, "activeFile" | "activeFileIs" | "selectionMoves"> {
    const activeFile = setting("attachActiveFile") ? activeFileBlock() : undefined;
    const isIgnored = activeFile?.uri.startsWith("file:") && this.isIgnored.get(activeFile.uri);
    const activeFileIs = isIgnored === undefined ? "unchecked" : isIgnored ? "ignored" : "attached";
    return { activeFile, activeFileIs, selectionMoves: this.selectionMoves };
  }

  /** Asks the server about the active file, if the server runs. */
  async check(): Promise<void> {
    this.changed();
    const uri = activeFileBlock()?.uri;
    if (!uri?.startsWith("file:") || this.server.state.phase !== "running") return;
    await this.server.request("agent/_isIgnored", { uri }).then(
      ({ isIgnored }) => this.isIgnored.set(uri, isIgnored),
      () => this.isIgnored.delete(uri),
    );
    this.changed();
  }

  dispose(): void {
    this.listeners.dispose();
  }
}

/** Returns the active file of the workspace or its selection, or an untitled file's selection. */
function activeFileBlock(): FileAttachment | undefined {
  const editor = currentEditor();
  if (!editor) return undefined;
  const { uri } = editor.document;
  const isOffered =
    uri.scheme === "untitled"
      ? !editor.selection.isEmpty
      : uri.scheme === "file" && vscode.workspace.getWorkspaceFolder(uri);
  return isOffered ? fileBlock(uri, editor.selection) : undefined;
}
