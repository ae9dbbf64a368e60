import type { ChatManager } from "../chats/chatManager";
import type { QuestionPlace } from "../questions/openQuestion";
import type { ChatViews } from "./chatViews";

/** Returns where a session's questions are drawn. Those of no session are in every view. */
export function placeOf(sessionId: string, chats: ChatManager, views: ChatViews): QuestionPlace {
  const chat = () => chats.withSession(sessionId) ?? views.active.chat;
  return {
    get hasFocus() {
      return views.of(chat())?.hasFocus ?? false;
    },
    get isInEmptyBox() {
      return views.of(chat())?.isInEmptyBox ?? false;
    },
    get title() {
      return chat().title;
    },
    get otherChat() {
      return views.titleIfElsewhere(chat());
    },
    focusedView: () => views.focused,
    reveal: () => views.show(chat()).reveal(),
    focusOn: (questionId) => views.show(chat()).focusOn(questionId),
    compose: (content) => views.compose(chat(), content),
  };
}
