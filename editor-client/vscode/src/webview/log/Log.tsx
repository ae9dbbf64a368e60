import { useLayoutEffect, useState } from "preact/hooks";
import type { ViewState } from "../../shared/messages";
import { IconButton } from "../components/Icon";
import { pageBefore } from "../state/pages";
import { Prompt } from "./Prompt";
import { QuestionCard } from "./QuestionCard";
import type { Turn } from "../state/reducer";
import { ServerNews } from "./ServerStatus";
import { endingOf } from "../state/selectors";
import { TurnView } from "./TurnView";
import { useFollow } from "./useAutoScroll";
import { Welcome } from "./Welcome";

export function Log({ turns, state }: { turns: Turn[]; state: ViewState }) {
  const { server, root, unsent, isLoading, looseQuestions } = state;
  const [start, setStart] = useState(() => pageBefore(turns));
  const { scroller, isFollowing, follow, keepPlace, onScroll } = useFollow();
  const isEmpty = turns.length === 0 && unsent.length === 0 && !isLoading;
  const isIdle = turns.every((turn) => turn.phase === "ended") && unsent.length === 0;
  const last = turns.findLast((turn) => turn.turnId);

  // An undo may have removed the turn at which the drawing starts.
  useLayoutEffect(() => {
    if (start.turn + start.row > 0 && start.turn >= turns.length) setStart(pageBefore(turns));
  });
  useLayoutEffect(follow, [last?.turnId, looseQuestions[0]?.questionId]);

  function showEarlier() {
    keepPlace();
    setStart(pageBefore(turns, start));
  }

  return (
    <main>
      {/* Not live: a screen reader would spell out every chunk. The Announcer speaks for it. */}
      <div
        class="log"
        ref={scroller}
        role="log"
        aria-live="off"
        aria-label="Chat"
        tabIndex={0}
        onScroll={onScroll}
      >
        {start.turn + start.row > 0 && (
          <button class="link earlier" onClick={showEarlier}>
            Show earlier messages
          </button>
        )}
        {turns.slice(start.turn).map((turn, index) => (
          <TurnView
            key={turn.turnId ?? start.turn + index}
            firstRow={index === 0 ? start.row : 0}
            turn={turn}
            root={root}
            canUndo={isIdle}
            canRetry={isIdle && turn === last && server.phase !== "failed"}
          />
        ))}
        {unsent.map((content, index) => (
          <Prompt key={index} content={content} label="Sending" />
        ))}
        {looseQuestions.map((question) => (
          <QuestionCard key={question.questionId} question={question} />
        ))}
        {isEmpty && looseQuestions.length === 0 ? (
          <Welcome server={server} choice={state.choice} />
        ) : (
          <ServerNews server={server} offersKey={endingOf(last)?.reason === "error"} />
        )}
      </div>
      {!isFollowing && !isEmpty && (
        <IconButton class="jump" icon="arrow-down" label="Jump to the latest" onClick={follow} />
      )}
    </main>
  );
}
