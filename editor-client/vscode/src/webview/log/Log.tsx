import { useLayoutEffect, useState } from "preact/hooks";
import type { ViewState } from "../../shared/messages";
import { IconButton } from "../components/Icon";
import { pageBefore } from "../state/pages";
import { awaitsAnswer, type Turn } from "../state/reducer";
import { endingOf } from "../state/selectors";
import { Prompt } from "./Prompt";
import { QuestionCard } from "./QuestionCard";
import { ServerStatus } from "./ServerStatus";
import { TurnView } from "./TurnView";
import { useAutoScroll } from "./useAutoScroll";
import { Welcome } from "./Welcome";

/** The scrolling part of the chat: its turns, or the welcome if there are none. */
export function Log({ turns, state }: { turns: Turn[]; state: ViewState }) {
  const { server, root, unsent, isLoading, projectQuestions } = state;
  const [start, setStart] = useState(() => pageBefore(turns));
  const { scroller, isFollowing, follow, keepPosition, onScroll } = useAutoScroll();
  const isEmpty = turns.length === 0 && unsent.length === 0 && !isLoading;
  const isIdle = turns.every((turn) => turn.phase === "ended") && unsent.length === 0;
  const last = turns.findLast((turn) => turn.turnId);
  const lastUndo = turns.findLast((turn) => turn.isUndo);
  const isAsking = turns.some(({ phase, items }) => phase === "running" && awaitsAnswer(items));

  // An undo may have removed the turn at which the drawing starts.
  useLayoutEffect(() => {
    if (start.turn + start.row > 0 && start.turn >= turns.length) setStart(pageBefore(turns));
  });
  useLayoutEffect(follow, [last?.turnId, projectQuestions[0]?.questionId]);
  // The user may have scrolled up to judge a question, and must not miss the next one.
  useLayoutEffect(() => {
    if (!isAsking) follow();
  }, [isAsking]);

  function showEarlier() {
    keepPosition();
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
            offersRedo={turn === lastUndo}
            canRetry={isIdle && turn === last && server.phase !== "failed"}
          />
        ))}
        {unsent.map((content, index) => (
          <Prompt key={index} content={content} label="Sending" />
        ))}
        {projectQuestions.map((question) => (
          <QuestionCard key={question.questionId} question={question} canClose />
        ))}
        {isEmpty && projectQuestions.length === 0 ? (
          <Welcome server={server} choice={state.choice} />
        ) : (
          <ServerStatus server={server} offersKey={endingOf(last)?.reason === "error"} />
        )}
      </div>
      {!isFollowing && !isEmpty && (
        <IconButton class="jump" icon="arrow-down" label="Jump to the latest" onClick={follow} />
      )}
    </main>
  );
}
