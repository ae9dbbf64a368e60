import type { ServerEvent } from "../shared/messages";

const FIRST_WORK = new Set<ServerEvent["type"]>(["text", "thought", "toolCall"]);

/**
 * Knows after which events the server's status may be another, for the life of a chat. Each
 * turn reads the settings again, and takes its mode from them only once their trust is settled.
 */
export class StatusWatcher {
  private isSettling = false;

  constructor(private readonly refresh: () => void) {}

  onEvent({ type }: Pick<ServerEvent, "type">): void {
    const isSettled = this.isSettling && FIRST_WORK.has(type);
    const isQuestion = this.isSettling && (type === "questionAsked" || type === "questionAnswered");
    if (type === "turnStarted") this.isSettling = true;
    if (isSettled) this.isSettling = false;
    if (isSettled || isQuestion || type === "turnStarted" || type === "turnEnded") this.refresh();
  }
}
