/** Takes over the one chat, and the draft's images, that version 0.1.0 stored for a window. */

import { randomUUID } from "node:crypto";
import { rmSync } from "node:fs";
import { join } from "node:path";
import type { Memento } from "vscode";
import type { ImageBlock } from "../../protocol";
import { type ChatStore, readList, type SavedChat } from "./chatStore";

/** Does nothing once the store has chats. The draft's text comes from the webview, which has it. */
export function migrateOldState(
  store: ChatStore,
  workspaceState: Pick<Memento, "get">,
  storage?: string,
): void {
  if (store.readChats()) return;
  const chat = workspaceState.get<Pick<SavedChat, "sessionId" | "reviews">>("chat");
  const imageFile = storage && join(storage, "draft-images.json");
  const images = imageFile ? readList<ImageBlock>(imageFile) : undefined;
  if (!chat && !images) return;
  const id = randomUUID();
  store.writeDraft(id, { attachments: images });
  store.writeChats([{ ...chat, id, isInSidebar: true }]);
  if (imageFile && store.readChats()) rmSync(imageFile, { force: true });
}
