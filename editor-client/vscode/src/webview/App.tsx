import type { ViewState } from "../shared/messages";
import { Announcer, type News } from "./Announcer";
import { Composer } from "./composer/Composer";
import { Log } from "./log/Log";
import type { Turn } from "./state/reducer";
import { todosOf } from "./state/selectors";
import { Todos } from "./Todos";

interface Props {
  /** Changes when another chat comes on screen. */
  chatNumber: number;
  turns: Turn[];
  news: News[];
  state: ViewState;
}

export function App({ chatNumber, turns, news, state }: Props) {
  return (
    <div class="app" data-server={state.server.phase}>
      <Log key={chatNumber} turns={turns} state={state} />
      <footer>
        <Todos todos={todosOf(turns)} />
        <Composer chatNumber={chatNumber} turns={turns} state={state} />
      </footer>
      <Announcer news={news} questions={state.looseQuestions} />
    </div>
  );
}
