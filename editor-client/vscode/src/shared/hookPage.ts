/** The messages between the extension host and the webview that shows hooks' runs. */

import type { HookPage } from "../protocol";

export interface ToHookPage {
  page: HookPage;
  /** The ids of the buttons whose work is not done yet. */
  pressed: string[];
}

export type FromHookPage = { type: "ready" } | { type: "press"; id: string };
