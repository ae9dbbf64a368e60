import * as vscode from "vscode";
import { serverPython } from "../install/setup";
import { messageOf } from "../shared/errors";
import type { ListHooksResult, Status } from "../protocol";
import type { ServerState } from "../shared/messages";
import type { ApiKey } from "./apiKeys";
import { connect, type Connection, type Handlers } from "./connection";
import type { Request } from "./requests";
import { keepsCrashing, noFolder, restrictedMode, StartError, startFailed } from "./setupProblems";

const NO_HOOKS: ListHooksResult = { hooks: [], unloaded: [], vanished: [] };
const MAX_RESTARTS = 3;
const CRASH_WINDOW_MS = 180_000;

interface Fetched {
  status: Status;
  listing: ListHooksResult;
}

interface Dependencies extends Omit<Handlers, "hooksChanged"> {
  bundle: string;
  storage: string;
  log: vscode.LogOutputChannel;
  keys(): Promise<ApiKey[]>;
  sessionId(): string | undefined;
  stateChanged(state: ServerState): void;
}

/**
 * Starts the server when it is first needed, and again after a crash. It lives as long as the
 * window, and has one Connection for each run of the process.
 */
export class Server {
  state: ServerState = { phase: "stopped" };
  /** The hooks that `state` has, with those that are broken or gone. */
  hookListing = NO_HOOKS;
  /** When the server last got other keys than before. Its first ones count too. */
  keysChangedAt = 0;
  private sentKeys?: string;
  private starting?: Promise<Connection>;
  private running?: Connection;
  private refreshes = 0;
  private lastApplied = 0;
  private crashTimes: number[] = [];

  constructor(private readonly deps: Dependencies) {}

  /** Returns the connection, starting the server if need be. After a failure it tries again. */
  connection(): Promise<Connection> {
    this.starting ??= this.start().catch((error: unknown) => {
      this.starting = undefined;
      const problem = error instanceof StartError ? error.problem : startFailed(messageOf(error));
      this.setState({ phase: "failed", problem });
      throw new StartError(problem);
    });
    return this.starting;
  }

  readonly request: Request = async (method, params) =>
    (await this.connection()).request(method, params);

  /** Starts the server if need be. A failure does not reject: `state` shows it. */
  async ensureStarted(): Promise<void> {
    await this.connection().catch((error) => this.deps.log.warn(messageOf(error)));
  }

  /** Brings the keys, the status and the hooks up to date, if the server runs. */
  async refresh(): Promise<void> {
    const number = ++this.refreshes;
    try {
      const fetched = this.running && (await this.sendKeysAndFetchState(this.running));
      // It may have died meanwhile, or a later refresh may have overtaken this one.
      if (fetched && this.running && number > this.lastApplied) {
        this.lastApplied = number;
        this.setRunning(fetched);
      }
    } catch (error) {
      this.deps.log.warn(messageOf(error));
    }
  }

  async stop(): Promise<void> {
    const connection = this.running;
    this.starting = this.running = undefined;
    await connection?.close();
  }

  private async start(): Promise<Connection> {
    const project = vscode.workspace.workspaceFolders?.[0];
    if (!project) throw new StartError(noFolder);
    if (!vscode.workspace.isTrusted) throw new StartError(restrictedMode);

    const { bundle, storage, log } = this.deps;
    const step = (step: string) => this.setState({ phase: "starting", step });
    step("Starting");
    const python = await serverPython(bundle, storage, { step, log: (text) => log.info(text) });
    step("Starting");
    const connection = await connect(python, project, log, {
      ...this.deps,
      hooksChanged: () => void this.refresh(),
      died: () => this.died(),
    });
    try {
      this.setRunning(await this.sendKeysAndFetchState(connection));
    } catch (error) {
      await connection.close();
      throw error;
    }
    this.running = connection;
    return connection;
  }

  private async sendKeysAndFetchState({ request }: Connection): Promise<Fetched> {
    const keys = await this.deps.keys();
    for (const key of keys) await request("agent/_setKey", key);
    if (JSON.stringify(keys) !== this.sentKeys) this.keysChangedAt = Date.now();
    this.sentKeys = JSON.stringify(keys);
    const onScreen = { sessionId: this.deps.sessionId() };
    const status = await request("agent/_status", {});
    // The chat works without this list, and a prompt reports whatever is wrong with the settings.
    const listing = await request("agent/_listHooks", onScreen).catch((error: unknown) => {
      this.deps.log.warn(messageOf(error));
      return NO_HOOKS;
    });
    return { status, listing };
  }

  private setRunning({ status, listing }: Fetched): void {
    this.hookListing = listing;
    this.setState({ phase: "running", status, hooks: listing.hooks });
  }

  private died(): void {
    if (!this.running) return;
    this.starting = this.running = undefined;
    this.deps.died();
    const now = Date.now();
    this.crashTimes = [...this.crashTimes.filter((time) => now - time < CRASH_WINDOW_MS), now];
    if (this.crashTimes.length <= MAX_RESTARTS) void this.ensureStarted();
    else this.setState({ phase: "failed", problem: keepsCrashing });
  }

  private setState(state: ServerState): void {
    this.state = state;
    this.deps.stateChanged(state);
  }
}
