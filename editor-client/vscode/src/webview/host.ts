/** The webview's messages to and from the extension host. */

import { useLayoutEffect } from "preact/hooks";
import type { Draft } from "../shared/draft";
import type { Action, FromChat, FromWebview, ToWebview } from "../shared/messages";

declare function acquireVsCodeApi(): {
  postMessage(message: FromChat): void;
  getState(): Draft | { chatId: string } | undefined;
  setState(state: { chatId: string }): void;
};

type Of<Type> = Extract<ToWebview, { type: Type }>;

const api = acquireVsCodeApi();
let chatId: string | undefined;

export const postToHost = (message: FromWebview) => api.postMessage({ ...message, chatId });
export const runAction = (action: Action) => postToHost({ type: "action", action });

/** Says which chat is drawn from now on. VS Code hands that back to a tab that it restores. */
export function setChatId(id: string): void {
  chatId = id;
  api.setState({ chatId });
}

export function announceReady(): void {
  const state = api.getState();
  postToHost({ type: "ready", oldDraft: state && "text" in state ? state : undefined });
}

/** Handles the host's messages of one type. Returns the function that stops that. */
export function onHostMessage<Type extends ToWebview["type"]>(
  type: Type,
  handle: (message: Of<Type>) => void,
) {
  const listener = ({ data }: MessageEvent<ToWebview>) => {
    if (data.type === type) handle(data as Of<Type>);
  };
  window.addEventListener("message", listener);
  return () => window.removeEventListener("message", listener);
}

export const useHostMessage = <Type extends ToWebview["type"]>(
  type: Type,
  handle: (message: Of<Type>) => void,
) => useLayoutEffect(() => onHostMessage(type, handle));
