/** The webview's way to the extension host. */

import { useLayoutEffect } from "preact/hooks";
import type { Action, FromChat, ToChat } from "../shared/messages";
import type { Draft } from "../shared/draft";

declare function acquireVsCodeApi(): {
  postMessage(message: FromChat): void;
  getState(): Draft | undefined;
  setState(draft: Draft): void;
};

type Of<Type> = Extract<ToChat, { type: Type }>;

const api = acquireVsCodeApi();

export const tellHost = (message: FromChat) => api.postMessage(message);
export const act = (action: Action) => tellHost({ type: "action", action });
export const storedDraft = () => api.getState();
export const storeDraft = (draft: Draft) => api.setState(draft);

export function onHost<Type extends ToChat["type"]>(
  type: Type,
  handle: (message: Of<Type>) => void,
) {
  const listener = ({ data }: MessageEvent<ToChat>) => {
    if (data.type === type) handle(data as Of<Type>);
  };
  window.addEventListener("message", listener);
  return () => window.removeEventListener("message", listener);
}

export const useHost = <Type extends ToChat["type"]>(
  type: Type,
  handle: (message: Of<Type>) => void,
) => useLayoutEffect(() => onHost(type, handle));
