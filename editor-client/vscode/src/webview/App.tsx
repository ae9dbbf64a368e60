import type { Draft } from "../shared/draft";
import type { ViewState } from "../shared/messages";
import { Announcer } from "./Announcer";
import { Composer } from "./composer/Composer";
import { Help } from "./composer/Help";
import { Header } from "./Header";
import { Jobs } from "./Jobs";
import { Log } from "./log/Log";
import type { Announcement } from "./state/announcements";
import type { Turn } from "./state/reducer";
import { todosOf } from "./state/selectors";
import { Todos } from "./Todos";
import { TourGuide } from "./tour/TourGuide";

interface Props {
  /** Rises whenever `turns` has been built from the start. */
  resets: number;
  turns: Turn[];
  announcements: Announcement[];
  state: ViewState;
  /** The chat's draft as it came on screen. */
  firstDraft: Draft;
}

export function App({ resets, turns, announcements, state, firstDraft }: Props) {
  return (
    <div class="app" data-server={state.server.phase}>
      <Header title={state.title} otherChats={state.otherChats} />
      <Log key={resets} turns={turns} state={state} />
      <footer key={state.chatId}>
        <Help />
        <Todos todos={todosOf(turns)} />
        <Jobs jobs={state.jobs} />
        {state.isTour && !state.isLoading && <TourGuide turns={turns} state={state} />}
        <Composer turns={turns} state={state} firstDraft={firstDraft} />
      </footer>
      <Announcer announcements={announcements} questions={state.projectQuestions} />
    </div>
  );
}
