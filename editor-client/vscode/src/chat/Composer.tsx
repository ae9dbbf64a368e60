import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Mode } from "../bridge";
import type { Status } from "../protocol";
import { act, tellHost } from "./host";
import { Icon } from "./Icon";

const MODES: Record<Mode, string> = {
  plan: "Plan: read only",
  ask: "Ask before changes",
  edit: "Edit without asking",
  auto: "Auto: run everything",
};

interface Props {
  isBusy: boolean;
  sessionMode?: Mode;
  status?: Status;
  onSend: () => void;
}

export function Composer({ isBusy, sessionMode, status, onSend }: Props) {
  const [text, setText] = useState("");
  const [picked, setPicked] = useState<Mode>();
  const mode = picked ?? sessionMode;
  const box = useRef<HTMLTextAreaElement>(null);

  // Agreeing to a plan changes the session's mode, and the earlier choice must not undo that.
  useEffect(() => setPicked(undefined), [sessionMode]);

  useLayoutEffect(() => {
    const { style } = box.current!;
    style.height = "auto";
    if (text) style.height = `${box.current!.scrollHeight}px`;
  }, [text]);

  useEffect(() => {
    const takeIdleFocus = () => {
      if (document.hasFocus() && document.activeElement === document.body) box.current?.focus();
    };
    takeIdleFocus();
    window.addEventListener("focus", takeIdleFocus);
    return () => window.removeEventListener("focus", takeIdleFocus);
  }, []);

  function send() {
    if (!text.trim()) return;
    tellHost({ type: "prompt", text, mode });
    setText("");
    onSend();
  }

  function sendOnEnter(event: KeyboardEvent) {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    send();
  }

  return (
    <footer>
      {status?.isScripted && (
        <p class="scripted">
          <b>Scripted model.</b> Its replies are written in advance, whatever you type. The tools
          and hooks really run.
        </p>
      )}
      <div class="composer">
        <textarea
          ref={box}
          rows={2}
          aria-label="Prompt"
          placeholder={isBusy ? "Queue another prompt" : "Ask, or describe a change"}
          value={text}
          onInput={(event) => setText(event.currentTarget.value)}
          onKeyDown={sendOnEnter}
        />
        <div class="controls">
          <select
            aria-label="Mode"
            // A running turn keeps its mode, so a new choice would look like a brake and be none.
            disabled={isBusy}
            value={mode ?? ""}
            onChange={(event) => setPicked((event.currentTarget.value as Mode | "") || undefined)}
          >
            {/* A session keeps the last mode that it was sent, so this would no longer be true. */}
            <option value="" disabled={sessionMode !== undefined}>
              Mode from settings
            </option>
            {Object.entries(MODES).map(([value, label]) => (
              <option key={value} value={value}>
                {label}
              </option>
            ))}
          </select>
          {isBusy && (
            <button aria-label="Stop" title="Stop" onClick={() => act("stop")}>
              <Icon name="stop" />
            </button>
          )}
          <button aria-label="Send" title="Send (Enter)" disabled={!text.trim()} onClick={send}>
            <Icon name="send" />
          </button>
        </div>
      </div>
    </footer>
  );
}
