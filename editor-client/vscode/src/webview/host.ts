/** The webview's messages to and from the extension host, and its stored draft. */

import { useLayoutEffect } from "preact/hooks";
import type { Draft } from "../shared/draft";
import type { Action, FromWebview, ToWebview } from "../shared/messages";

declare function acquireVsCodeApi(): {
  postMessage(message: FromWebview): void;
  getState(): Draft | undefined;
  setState(draft: Draft): void;
};

type Of<Type> = Extract<ToWebview, { type: Type }>;

const api = acquireVsCodeApi();

export const postToHost = (message: FromWebview) => api.postMessage(message);
export const runAction = (action: Action) => postToHost({ type: "action", action });
export const storedDraft = () => api.getState();
export const storeDraft = (draft: Draft) => api.setState(draft);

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
