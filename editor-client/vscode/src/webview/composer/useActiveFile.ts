import { useLayoutEffect, useState } from "preact/hooks";
import { isSameAttachment } from "../../shared/draft";
import type { ViewState } from "../../shared/messages";

export type EditorSelection = Pick<ViewState, "activeFile" | "selectionMoves">;

/**
 * Returns whether the user has moved to another file or selection. A selection that an edit has
 * shifted does not count.
 */
export function hasSelectionChanged(
  dismissed: EditorSelection | undefined,
  now: EditorSelection,
): boolean {
  if (!dismissed || dismissed.activeFile?.uri !== now.activeFile?.uri) return true;
  return (
    dismissed.selectionMoves !== now.selectionMoves &&
    !isSameAttachment(dismissed.activeFile, now.activeFile)
  );
}

// By the chat's id, so that a chip which the user removed is not back after a visit to another chat.
const dismissals = new Map<string, EditorSelection | undefined>();

/** Offers the active file until it is sent or removed, and again once the user moves on. */
export function useActiveFile({ chatId, activeFile, selectionMoves }: ViewState) {
  const [dismissed, setDismissed] = useState(dismissals.get(chatId));
  dismissals.set(chatId, dismissed);
  const selection = { activeFile, selectionMoves };

  useLayoutEffect(() => {
    // No file is active while a proposed edit is shown, which is no move to another.
    if (activeFile && activeFile.uri !== dismissed?.activeFile?.uri) setDismissed(undefined);
  }, [activeFile?.uri]);

  return {
    offered: hasSelectionChanged(dismissed, selection) ? activeFile : undefined,
    dismiss: () => activeFile && setDismissed(selection),
  };
}
