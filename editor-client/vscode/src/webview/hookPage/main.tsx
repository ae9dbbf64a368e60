/** The entry point of the page that shows hooks' runs and tests. */

import { render } from "preact";
import type { FromHookPage, ToHookPage } from "../../shared/hookPage";
import { Page } from "./Page";

declare function acquireVsCodeApi(): { postMessage(message: FromHookPage): void };

const host = acquireVsCodeApi();
const root = document.getElementById("root")!;
let firstButton: string | undefined;

window.addEventListener("message", ({ data }: MessageEvent<ToHookPage>) => {
  const { page, pressed } = data;
  // Every new page has new buttons, and starts at its top.
  const key = page.buttons[0]?.id;
  if (key !== firstButton) window.scrollTo(0, 0);
  firstButton = key;
  const press = (id: string) => host.postMessage({ type: "press", id });
  render(<Page {...{ key, page, pressed, press }} />, root);
});
host.postMessage({ type: "ready" });
