import { useLayoutEffect, useState } from "preact/hooks";
import type { ViewState } from "../../shared/messages";
import { isNewTo, type Look } from "../../shared/draft";

/** The active file is offered until it is sent or removed, and again once the user moves on. */
export function useActiveFile({ activeFile, selectionMoves }: ViewState, chatNumber: number) {
  const [spent, setSpent] = useState<Look>();
  const look = { activeFile, selectionMoves };

  useLayoutEffect(() => setSpent(undefined), [chatNumber]);
  useLayoutEffect(() => {
    // No file is active while a proposed edit is shown, which is no move to another.
    if (activeFile && activeFile.uri !== spent?.activeFile?.uri) setSpent(undefined);
  }, [activeFile?.uri]);

  return {
    offered: activeFile && isNewTo(spent, look) ? [activeFile] : [],
    spend: () => activeFile && setSpent(look),
  };
}
