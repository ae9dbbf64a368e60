import { useLayoutEffect, useState } from "preact/hooks";
import type { ViewState } from "../bridge";
import { IconButton } from "./Icon";
import { Prompt } from "./Prompt";
import { QuestionCard } from "./QuestionCard";
import type { Turn } from "./reducer";
import { ServerNews } from "./ServerNews";
import { endingOf } from "./summaries";
import { TurnView } from "./TurnView";
import { useFollow } from "./useFollow";
import { Welcome } from "./Welcome";

// Drawing only the latest turns at first is what lets a long chat open at once.
const TURNS_A_PAGE = 50;

export function Log({ turns, state }: { turns: Turn[]; state: ViewState }) {
  const { server, root, unsent, isLoading, looseQuestions } = state;
  const [firstShown, setFirstShown] = useState(Math.max(0, turns.length - TURNS_A_PAGE));
  const first = firstShown < turns.length ? firstShown : 0;
  const { scroller, isFollowing, follow, keepPlace, onScroll } = useFollow();
  const isEmpty = turns.length === 0 && unsent.length === 0 && !isLoading;
  const isIdle = turns.every((turn) => turn.phase === "ended") && unsent.length === 0;
  const last = turns.findLast((turn) => turn.turnId);

  useLayoutEffect(follow, [last?.turnId, looseQuestions[0]?.questionId]);

  function showEarlier() {
    keepPlace();
    setFirstShown(Math.max(0, first - TURNS_A_PAGE));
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
        {first > 0 && (
          <button class="link earlier" onClick={showEarlier}>
            Show earlier turns ({first})
          </button>
        )}
        {turns.slice(first).map((turn, index) => (
          <TurnView
            key={turn.turnId ?? first + index}
            turn={turn}
            root={root}
            canUndo={isIdle}
            canRetry={isIdle && turn === last}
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
