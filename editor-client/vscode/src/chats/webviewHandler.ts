import * as vscode from "vscode";
import { insertAtCursor, openAttachment, openReference } from "../editor/navigation";
import { openHook } from "../hooks/openHook";
import { showDetails } from "../questions/details";
import type { QuestionQueue } from "../questions/questionQueue";
import type { TypingTracker } from "../questions/typingTracker";
import { compare, keep, restore } from "../review/turnChanges";
import { undo } from "../review/undo";
import type { Server } from "../server/server";
import type { FromWebview, ToWebview } from "../shared/messages";
import type { ChatManager } from "./chatManager";
import { completionsFor } from "./completions";
import type { DraftImages } from "./draftImages";

interface Dependencies {
  server: Server;
  chats: ChatManager;
  questions: QuestionQueue;
  typing: TypingTracker;
  draftImages: DraftImages;
  reply: (message: ToWebview) => void;
}

/** Does what the user asked for in the chat's webview. */
export async function handleWebviewMessage(
  message: FromWebview,
  deps: Dependencies,
): Promise<void> {
  const { server, chats, questions, typing, draftImages, reply } = deps;
  const { request } = server;
  switch (message.type) {
    case "ready":
      reply({ type: "compose", content: draftImages.read() });
      return server.ensureStarted();
    case "draftImages":
      return draftImages.write(message.images);
    case "input":
      return typing.recordInput();
    case "prompt":
      return chats.send(message.content, message.steer);
    case "action":
      return vscode.commands.executeCommand(`agent-ls.${message.action}`);
    case "chooseMode":
      return chats.current.chooseMode(message.mode);
    case "complete": {
      const { word } = message;
      // Otherwise each key would try to start a server that cannot start.
      const items = server.state.phase === "failed" ? [] : await completionsFor(word, request);
      return reply({ type: "completions", word, items });
    }
    case "answer":
      return questions.withId(message.questionId)?.settle(message.answer);
    case "showProposedEdit":
      return questions.withId(message.questionId)?.showDiff({ preserveFocus: false });
    case "showDetails":
      return showDetails(message.diff);
    case "cancel":
      return chats.current.stop(message.turnId);
    case "undo": {
      const content = await undo(request, chats.current, message.turnId);
      return content && reply({ type: "compose", content });
    }
    case "compare":
      return compare(request, chats.current, message);
    case "keep":
      return keep(request, chats.current, message);
    case "revert":
      return restore(request, "agent/_revertFile", chats.current, message);
    case "reapply":
      return restore(request, "agent/_reapplyFile", chats.current, message);
    case "resolveFiles": {
      const { names } = message;
      const { files } = await request("agent/_resolveFiles", { names });
      return reply({ type: "filesResolved", names, found: files.map(({ name }) => name) });
    }
    case "openFile":
      return openReference(request, message.path, message.line);
    case "openAttachment":
      return openAttachment(message.file);
    case "openHook":
      return openHook(request, message.hookId);
    case "copy":
      return vscode.env.clipboard.writeText(message.text);
    case "insert":
      return insertAtCursor(message.text);
  }
}
