import type { ComponentChildren } from "preact";
import { postToHost } from "../host";

interface Props {
  hookId: string;
  hint?: string;
  children: ComponentChildren;
}

export function HookLink({ hookId, hint, children }: Props) {
  return (
    <button
      class="hook-link"
      title={[hint, "Open the hook in its settings"].filter(Boolean).join("\n")}
      onClick={() => postToHost({ type: "openHook", hookId })}
    >
      {children}
    </button>
  );
}
