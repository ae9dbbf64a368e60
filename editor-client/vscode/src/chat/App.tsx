import type { ViewState } from "../bridge";
import { Announcer } from "./Announcer";
import { Composer } from "./composer/Composer";
import { Log } from "./Log";
import type { Turn } from "./reducer";
import { todosOf } from "./summaries";
import { Todos } from "./Todos";

interface Props {
  /** Changes when another chat comes on screen. */
  chatNumber: number;
  turns: Turn[];
  state: ViewState;
}

export function App({ chatNumber, turns, state }: Props) {
  return (
    <div class="app" data-server={state.server.phase}>
      <Log key={chatNumber} turns={turns} state={state} />
      <footer>
        <Todos todos={todosOf(turns)} />
        <Composer chatNumber={chatNumber} turns={turns} state={state} />
      </footer>
      <Announcer turns={turns} />
    </div>
  );
}
