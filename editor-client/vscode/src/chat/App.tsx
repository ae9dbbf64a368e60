import { useLayoutEffect, useRef } from "preact/hooks";
import type { ViewState } from "../bridge";
import { Composer } from "./Composer";
import { awaitsAnswer, type Turn } from "./reducer";
import { ServerNews, Welcome } from "./ServerNews";
import { Prompt, TurnView } from "./TurnView";

const NEAR_BOTTOM_PX = 24;

export function App({ turns, state }: { turns: Turn[]; state: ViewState }) {
  const { server, unsent, sessionMode } = state;
  const open = turns.filter((turn) => turn.phase !== "ended");
  const isEmpty = turns.length === 0 && unsent.length === 0;
  const last = turns.at(-1)?.items.at(-1);
  const endedInError = last?.type === "turnEnded" && last.reason === "error";
  const isAsking = open.some((turn) => awaitsAnswer(turn.items));

  const scroller = useRef<HTMLDivElement>(null);
  const follows = useRef(true);
  useLayoutEffect(() => {
    if (isAsking) follows.current = true;
  }, [isAsking]);
  useLayoutEffect(() => {
    if (follows.current) scroller.current?.scrollTo(0, scroller.current.scrollHeight);
  });

  function noteScroll() {
    const { scrollHeight, scrollTop, clientHeight } = scroller.current!;
    follows.current = scrollHeight - scrollTop - clientHeight < NEAR_BOTTOM_PX;
  }

  return (
    <div class="app" data-server={server.phase}>
      <div class="log" ref={scroller} role="log" aria-label="Chat" onScroll={noteScroll}>
        {isEmpty && <Welcome />}
        {turns.map((turn, index) => (
          <TurnView key={index} turn={turn} />
        ))}
        {unsent.map((text, index) => (
          <Prompt key={index} text={text} waiting="Sending" />
        ))}
        <ServerNews server={server} offersKey={isEmpty || endedInError} />
      </div>
      <Composer
        isBusy={open.length > 0 || unsent.length > 0}
        sessionMode={sessionMode}
        status={server.phase === "running" ? server.status : undefined}
        onSend={() => (follows.current = true)}
      />
    </div>
  );
}
