import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { ViewState } from "../../shared/messages";
import { Activity } from "../components/Activity";
import { IconButton } from "../components/Icon";
import { QuestionCard } from "../questions/QuestionCard";
import { pageBefore } from "../state/pages";
import { awaitsAnswer, type Turn } from "../state/reducer";
import { remediesOf } from "../state/remedies";
import { Prompt } from "./Prompt";
import { positionIn, scrollPositions, scrollTo } from "./scrolling/scrollPositions";
import { useAutoScroll } from "./scrolling/useAutoScroll";
import { ServerStatus } from "./ServerStatus";
import { TurnView } from "./TurnView";
import { Welcome } from "./Welcome";

/** The scrolling part of the chat: its turns, or the welcome if there are none. */
export function Log({ turns, state }: { turns: Turn[]; state: ViewState }) {
  const { chatId, server, root, sending, isLoading, projectQuestions, setupChangedAt } = state;
  const isAsking = turns.some(({ phase, items }) => phase === "running" && awaitsAnswer(items));
  const [savedPosition] = useState(() =>
    isAsking || isLoading ? undefined : scrollPositions.get(chatId),
  );
  const [start, setStart] = useState(() => savedPosition?.start ?? pageBefore(turns));
  const { scroller, isFollowing, follow, keepPosition, onScroll } = useAutoScroll(!savedPosition);
  const isEmpty = turns.length === 0 && sending.length === 0 && !isLoading;
  const isIdle = turns.every((turn) => turn.phase === "ended") && sending.length === 0;
  const last = turns.findLast((turn) => turn.turnId);
  const lastUndo = turns.findLast((turn) => turn.isUndo);
  const remedies = remediesOf(server.phase === "failed" ? [] : turns, { isIdle, setupChangedAt });

  const now = useRef({ start, isFollowing });
  now.current = { start, isFollowing };
  useLayoutEffect(() => {
    if (isLoading) return;
    const element = scroller.current!;
    if (savedPosition) scrollTo(element, savedPosition);
    return () => {
      if (now.current.isFollowing) scrollPositions.delete(chatId);
      else scrollPositions.set(chatId, positionIn(element, now.current.start));
    };
  }, []);
  // An undo may have removed the turn at which the drawing starts.
  useLayoutEffect(() => {
    if (start.turn + start.row > 0 && start.turn >= turns.length) setStart(pageBefore(turns));
  });
  useOnChange(follow, [last?.turnId, projectQuestions[0]?.questionId]);
  // The user may have scrolled up to judge a question, and must not miss the next one.
  useOnChange(() => {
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
            remedies={remedies.get(turn)}
          />
        ))}
        {isLoading && turns.length === 0 && server.phase === "running" && (
          <Activity label="Opening" />
        )}
        {sending.map((content, index) => (
          <Prompt key={index} content={content} label="Sending" />
        ))}
        {projectQuestions.map((question) => (
          <QuestionCard key={question.questionId} question={question} canClose />
        ))}
        {isEmpty && projectQuestions.length === 0 ? (
          <Welcome {...state} />
        ) : (
          <ServerStatus server={server} />
        )}
      </div>
      {!isFollowing && !isEmpty && (
        <IconButton class="jump" icon="arrow-down" label="Jump to the latest" onClick={follow} />
      )}
    </main>
  );
}

/** Runs `effect` when one of the values has changed, and not when the chat comes on screen. */
function useOnChange(effect: () => void, values: unknown[]): void {
  const isFirst = useRef(true);
  useLayoutEffect(() => {
    if (!isFirst.current) effect();
    isFirst.current = false;
  }, values);
}
