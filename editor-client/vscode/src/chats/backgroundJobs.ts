import type { JobSummary } from "../protocol";
import type { Request } from "../server/requests";
import type { ServerEvent } from "../shared/messages";

interface Dependencies {
  request: Request;
  changed(): void;
  warn(error: unknown): void;
}

/**
 * The background commands that the server runs now, for all of the window's chats. They are never
 * read from stored events, since none outlives its server.
 */
export class BackgroundJobs {
  running: JobSummary[] = [];

  constructor(private readonly deps: Dependencies) {}

  onEvent({ type }: ServerEvent): void {
    if (type === "toolResult" || type === "notice") void this.refresh();
  }

  async refresh(): Promise<void> {
    try {
      this.set((await this.deps.request("agent/_listJobs", {})).jobs);
    } catch (error) {
      this.deps.warn(error);
    }
  }

  async stop({ sessionId, id }: Pick<JobSummary, "sessionId" | "id">): Promise<void> {
    await this.deps.request("agent/_stopJob", { sessionId, id });
    await this.refresh();
  }

  serverDied(): void {
    this.set([]);
  }

  private set(jobs: JobSummary[]): void {
    if (JSON.stringify(jobs) === JSON.stringify(this.running)) return;
    this.running = jobs;
    this.deps.changed();
  }
}
