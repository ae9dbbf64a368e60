/** The server's life: it starts when it is first needed, and again after it has died. */

import * as vscode from "vscode";
import type { ServerState } from "../shared/messages";
import { connect, type Connection, type Handlers, type Request } from "./connection";
import { serverPython } from "../install/setup";
import type { Key } from "./apiKeys";
import { messageOf } from "../shared/plainText";
import { CannotStart, keepsCrashing, noFolder, restrictedMode, startFailed } from "./setupProblems";

const MAX_RESTARTS = 3;
const CRASH_MEMORY_MS = 180_000;

interface Needs extends Omit<Handlers, "hooksChanged"> {
  bundle: string;
  storage: string;
  log: vscode.LogOutputChannel;
  keys(): Promise<Key[]>;
  sessionId(): string | undefined;
  stateChanged(state: ServerState): void;
}

export class Server {
  state: ServerState = { phase: "stopped" };
  private starting?: Promise<Connection>;
  private running?: Connection;
  private crashTimes: number[] = [];

  constructor(private readonly needs: Needs) {}

  /** Rejects with the cause if the server cannot start. The next call then tries again. */
  connection(): Promise<Connection> {
    this.starting ??= this.start().catch((error: unknown) => {
      this.starting = undefined;
      const problem = error instanceof CannotStart ? error.problem : startFailed(messageOf(error));
      this.enter({ phase: "failed", problem });
      throw new CannotStart(problem);
    });
    return this.starting;
  }

  readonly request: Request = async (method, params) =>
    (await this.connection()).request(method, params);

  /** Starts it for a caller that has no use for the failure, which `state` shows. */
  async wake(): Promise<void> {
    await this.connection().catch((error) => this.needs.log.warn(messageOf(error)));
  }

  /** Brings the keys, the status and the hooks up to date, if the server runs. */
  async refresh(): Promise<void> {
    try {
      const state = this.running && (await this.exchangeKeysForStatus(this.running));
      // It may have died meanwhile.
      if (state && this.running) this.enter(state);
    } catch (error) {
      this.needs.log.warn(messageOf(error));
    }
  }

  async stop(): Promise<void> {
    const connection = this.running;
    this.starting = this.running = undefined;
    await connection?.close();
  }

  private async start(): Promise<Connection> {
    const project = vscode.workspace.workspaceFolders?.[0];
    if (!project) throw new CannotStart(noFolder);
    if (!vscode.workspace.isTrusted) throw new CannotStart(restrictedMode);

    const { bundle, storage, log } = this.needs;
    const step = (step: string) => this.enter({ phase: "starting", step });
    step("Starting");
    const python = await serverPython(bundle, storage, { step, log: (text) => log.info(text) });
    step("Starting");
    const connection = await connect(python, project, log, {
      ...this.needs,
      hooksChanged: () => void this.refresh(),
      died: () => this.died(),
    });
    try {
      this.enter(await this.exchangeKeysForStatus(connection));
    } catch (error) {
      await connection.close();
      throw error;
    }
    this.running = connection;
    return connection;
  }

  private async exchangeKeysForStatus({ request }: Connection): Promise<ServerState> {
    for (const key of await this.needs.keys()) await request("agent/_setKey", key);
    const onScreen = { sessionId: this.needs.sessionId() };
    const status = await request("agent/_status", onScreen);
    // The chat works without this list, and a prompt reports whatever is wrong with the settings.
    const { hooks } = await request("agent/_listHooks", onScreen).catch((error: unknown) => {
      this.needs.log.warn(messageOf(error));
      return { hooks: [] };
    });
    return { phase: "running", status, hooks };
  }

  private died(): void {
    if (!this.running) return;
    this.starting = this.running = undefined;
    this.needs.died();
    const now = Date.now();
    this.crashTimes = [...this.crashTimes.filter((time) => now - time < CRASH_MEMORY_MS), now];
    if (this.crashTimes.length <= MAX_RESTARTS) void this.wake();
    else this.enter({ phase: "failed", problem: keepsCrashing });
  }

  private enter(state: ServerState): void {
    this.state = state;
    this.needs.stateChanged(state);
  }
}
