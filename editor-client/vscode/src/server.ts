/** The server's life: it starts when it is first needed, and again after it has died. */

import * as vscode from "vscode";
import type { ServerState } from "./bridge";
import { connect, type Connection, type Handlers } from "./connection";
import { serverPython } from "./install/firstStart";
import { messageOf } from "./plainText";
import { CannotStart, noFolder, restrictedMode, startFailed } from "./problems";

interface Needs extends Handlers {
  bundle: string;
  storage: string;
  log: vscode.LogOutputChannel;
  key(): Thenable<string | undefined>;
  stateChanged(state: ServerState): void;
}

export class Server {
  state: ServerState = { phase: "stopped" };
  private starting?: Promise<Connection>;
  private running?: Connection;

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

  /** Starts it for a caller that has no use for the failure, which `state` shows. */
  async wake(): Promise<void> {
    await this.connection().catch((error) => this.needs.log.warn(messageOf(error)));
  }

  /** Brings the key and the status up to date, if the server runs. */
  async refresh(): Promise<void> {
    try {
      if (this.running) await this.exchangeKeyForStatus(this.running);
    } catch (error) {
      this.needs.log.warn(messageOf(error));
    }
  }

  async stop(): Promise<void> {
    await this.running?.close();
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
      died: () => this.died(),
    });
    try {
      await this.exchangeKeyForStatus(connection);
    } catch (error) {
      await connection.close();
      throw error;
    }
    this.running = connection;
    return connection;
  }

  private async exchangeKeyForStatus(connection: Connection): Promise<void> {
    await connection.request("agent/_setKey", { provider: "gemini", key: await this.needs.key() });
    this.enter({ phase: "running", status: await connection.request("agent/_status", {}) });
  }

  private died(): void {
    if (!this.running) return;
    this.starting = this.running = undefined;
    this.enter({ phase: "stopped" });
    this.needs.died();
  }

  private enter(state: ServerState): void {
    this.state = state;
    this.needs.stateChanged(state);
  }
}
