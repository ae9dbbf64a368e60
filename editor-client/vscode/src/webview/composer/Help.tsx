import { useLayoutEffect, useState } from "preact/hooks";
import type { CommandSummary } from "../../protocol";
import { revealHidden } from "../../shared/plainText";
import { IconButton } from "../components/Icon";
import { useHostMessage } from "../host";

const [STEER, MODIFIERS] = navigator.userAgent.includes("Mac")
  ? ["⌘Enter", "⌃⌘"]
  : ["Ctrl+Enter", "Ctrl+Alt+"];
const KEYS = {
  Enter: "Send, or queue during a turn",
  [STEER]: "Steer the running turn",
  "Shift+Enter": "Start a new line",
  Up: "Bring back an earlier prompt",
  [`${MODIFIERS}H`]: "Answer a question, or go to the chat",
  [`${MODIFIERS}J`]: "Switch chat",
  "@name": "Attach a file, a folder or @problems",
};

/** The answer to `/help`, above the prompt box, until it is closed or Escape is pressed. */
export function Help() {
  const [commands, setCommands] = useState<CommandSummary[]>();
  useHostMessage("help", (help) => setCommands(help.commands));
  useCloseKeys(() => setCommands(undefined), commands !== undefined);
  if (!commands) return null;
  const rows = [
    ...Object.entries(KEYS),
    ...commands.map(({ name, description }) => [`/${name}`, description] as const),
  ];
  return (
    <section class="card help" role="status" aria-label="Help">
      <div class="heading">
        <b>Keys and commands</b>
        <IconButton icon="close" label="Close help" onClick={() => setCommands(undefined)} />
      </div>
      <dl tabIndex={0}>
        {rows.map(([term, meaning]) => (
          <div key={term}>
            <dt>{revealHidden(term)}</dt>
            <dd>{revealHidden(meaning)}</dd>
          </div>
        ))}
      </dl>
    </section>
  );
}

/** Closes it on Escape, and on the Enter that sends the next prompt. */
function useCloseKeys(close: () => void, isOpen: boolean): void {
  useLayoutEffect(() => {
    if (!isOpen) return;
    const onKey = ({ key }: KeyboardEvent) => (key === "Escape" || key === "Enter") && close();
    window.addEventListener("keydown", onKey);
    return () => window.removeEventListener("keydown", onKey);
  }, [isOpen]);
}
