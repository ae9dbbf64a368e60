/** The webview's way to the extension host. */

import type { Action, FromChat } from "../bridge";

declare function acquireVsCodeApi(): { postMessage(message: FromChat): void };

const api = acquireVsCodeApi();

export const tellHost = (message: FromChat) => api.postMessage(message);
export const act = (action: Action) => tellHost({ type: "action", action });
