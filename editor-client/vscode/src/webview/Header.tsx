import { CHAT_STATES, chatTitle } from "../shared/chatStates";
import type { ChatState, ChatSummary, ViewState } from "../shared/messages";
import { revealHidden } from "../shared/plainText";
import { onFirstClick } from "./components/clicks";
import { Icon } from "./components/Icon";
import { postToHost, runAction } from "./host";

/** The chat's title, and a count of the other chats in each state. Its height never changes. */
export function Header({ title, otherChats }: Pick<ViewState, "title" | "otherChats">) {
  const shown = revealHidden(chatTitle(title));
  return (
    <nav class="chat-header" aria-label="Chats">
      <button
        class="picker title"
        aria-label={`Switch chat. This one is: ${shown}`}
        title={`${shown}\nSwitch chat`}
        onClick={() => runAction("openChat")}
      >
        <b class="clipped">{shown}</b>
        <Icon name="chevron-down" />
      </button>
      {(Object.keys(CHAT_STATES) as ChatState[]).map((state) => (
        <Others key={state} state={state} chats={otherChats.filter((c) => c.state === state)} />
      ))}
    </nav>
  );
}

/** Goes to the chat that is in this state, or to the switcher if several are. */
function Others({ state, chats }: { state: ChatState; chats: ChatSummary[] }) {
  const [first] = chats;
  if (!first) return null;
  const { icon, label } = CHAT_STATES[state];
  const words = `${label}: ${chats.map(({ title }) => revealHidden(chatTitle(title))).join("; ")}`;
  const go = () =>
    chats.length > 1 ? runAction("openChat") : postToHost({ type: "showChat", id: first.id });
  return (
    <button
      class="picker others"
      data-state={state}
      aria-label={words}
      title={words}
      onClick={onFirstClick(go)}
    >
      <Icon name={icon} />
      {chats.length}
    </button>
  );
}
