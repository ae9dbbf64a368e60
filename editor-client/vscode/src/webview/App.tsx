import type { ViewState } from "../shared/messages";
import { Announcer } from "./Announcer";
import { Composer } from "./composer/Composer";
import { Log } from "./log/Log";
import type { Announcement } from "./state/announcements";
import type { Turn } from "./state/reducer";
import { todosOf } from "./state/selectors";
import { Todos } from "./Todos";

interface Props {
  /** Changes when another chat comes on screen. */
  chatNumber: number;
  turns: Turn[];
  announcements: Announcement[];
  state: ViewState;
}

export function App({ chatNumber, turns, announcements, state }: Props) {
  return (
    <div class="app" data-server={state.server.phase}>
      <Log key={chatNumber} turns={turns} state={state} />
      <footer>
        <Todos todos={todosOf(turns)} />
        <Composer chatNumber={chatNumber} turns={turns} state={state} />
      </footer>
      <Announcer announcements={announcements} questions={state.projectQuestions} />
    </div>
  );
}
