/** Carries out what the user does in the chat's webview. */

import * as vscode from "vscode";
import type { FromChat, ToChat } from "../shared/messages";
import type { Chats } from "./chatManager";
import { completionsFor } from "./completions";
import type { DraftImages } from "./draftImages";
import { insertAtCursor, openAttachment, openHook, openReference } from "../editor/navigation";
import type { Questions } from "../questions/questionQueue";
import { compare, revert, undo } from "../review/turnChanges";
import type { Server } from "../server/server";
import type { Typing } from "../questions/typingTracker";

interface Needs {
  server: Server;
  chats: Chats;
  questions: Questions;
  typing: Typing;
  draftImages: DraftImages;
  reply: (message: ToChat) => void;
}

export async function carryOut(message: FromChat, needs: Needs): Promise<void> {
  const { server, chats, questions, typing, draftImages, reply } = needs;
  const { request } = server;
  switch (message.type) {
    case "ready":
      reply({ type: "compose", content: draftImages.read() });
      return server.wake();
    case "draftImages":
      return draftImages.write(message.images);
    case "typing":
      return typing.noteKey();
    case "prompt":
      typing.noteEnd();
      return chats.send(message.content, message.steer);
    case "action":
      return vscode.commands.executeCommand(`agent-ls.${message.action}`);
    case "complete": {
      const { word } = message;
      // Otherwise each key would try to start a server that cannot start.
      const items = server.state.phase === "failed" ? [] : await completionsFor(word, request);
      return reply({ type: "completions", word, items });
    }
    case "answer":
      return questions.answer(message.questionId, message.answer);
    case "showProposal":
      return questions.showProposal(message.questionId);
    case "cancel":
      return chats.current.stop(message.turnId);
    case "undo": {
      const content = await undo(request, chats.current, message.turnId);
      return content && reply({ type: "compose", content });
    }
    case "compare":
      return compare(request, chats.current, message);
    case "keep": {
      const { turnId, uri } = message;
      return chats.current.markReviewed({ turnId, uri, verdict: "kept" });
    }
    case "revert":
      return revert(request, chats.current, message);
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
