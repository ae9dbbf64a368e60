import type * as wire from "../protocol";
import type { ServerEvent } from "../shared/messages";

type LoadedSession = Omit<wire.LoadSessionResult, "events"> &
  Pick<wire.PrivateEventFields, "_chatCost" | "_costSummary"> & { events: ServerEvent[] };

/** The parameters and the result of each request that the extension sends. */
interface Requests {
  "agent/prompt": [wire.PromptParams, wire.PromptResult];
  "agent/cancel": [wire.CancelParams, wire.Empty];
  "agent/setMode": [wire.SetModeParams, wire.Empty];
  "agent/listSessions": [wire.ListSessionsParams, wire.ListSessionsResult];
  "agent/loadSession": [wire.SessionParams, LoadedSession];
  "agent/undo": [wire.UndoParams, wire.UndoResult];
  "agent/listModels": [wire.Empty, wire.ListModelsResult];
  "agent/listCommands": [wire.Empty, wire.ListCommandsResult];
  "agent/_checkModel": [wire.CheckModelParams, wire.Empty];
  "agent/_setKey": [wire.SetKeyParams, wire.Empty];
  "agent/_status": [wire.OnScreen, wire.Status];
  "agent/_doctor": [wire.DoctorParams, wire.DoctorResult];
  "agent/_reviewTrust": [wire.Empty, wire.Empty];
  "agent/_turnOnMasking": [wire.Empty, wire.Empty];
  "agent/_renameSession": [wire.RenameSessionParams, wire.Empty];
  "agent/_deleteSession": [wire.SessionParams, wire.Empty];
  "agent/_exportSession": [wire.SessionParams, wire.Document];
  "agent/_lastRequest": [wire.SessionParams, wire.Document];
  "agent/_findFiles": [wire.FindFilesParams, wire.FindFilesResult];
  "agent/_resolveFiles": [wire.ResolveFilesParams, wire.ResolveFilesResult];
  "agent/_isIgnored": [wire.IsIgnoredParams, wire.IsIgnoredResult];
  "agent/_searchSessions": [wire.SearchSessionsParams, wire.SearchSessionsResult];
  "agent/_original": [wire.ChangedFileParams, wire.Document];
  "agent/_keepFiles": [wire.KeepFilesParams, wire.Empty];
  "agent/_revertFile": [wire.ChangedFileParams, wire.RestoreReport];
  "agent/_reapplyFile": [wire.ChangedFileParams, wire.RestoreReport];
  "agent/_previewUndo": [wire.UndoParams, wire.RestoreReport];
  "agent/_redo": [wire.SessionParams, wire.RestoreReport];
  "agent/_listJobs": [wire.Empty, wire.ListJobsResult];
  "agent/_stopJob": [wire.StopJobParams, wire.Empty];
  "agent/_listMcpLogins": [wire.Empty, wire.ListLoginsResult];
  "agent/_mcpLogin": [wire.LoginParams, wire.LoginResult];
  "agent/_mcpLogout": [wire.LoginParams, wire.LoginResult];
  "agent/_listHooks": [wire.OnScreen, wire.ListHooksResult];
  "agent/_switchHook": [wire.SwitchHookParams, wire.Empty];
  "agent/_showHookRun": [wire.ShowHookRunParams, wire.Empty];
  "agent/_pressButton": [wire.PressButtonParams, wire.PressButtonResult];
  "agent/_listRecipes": [wire.Empty, wire.ListRecipesResult];
  "agent/_addHook": [wire.AddHookParams, wire.AddHookResult];
  "agent/_listOffers": [wire.ListOffersParams, wire.ListOffersResult];
  "agent/_takeOffer": [wire.TakeOfferParams, wire.TakeOfferResult];
}

export type Request = <M extends keyof Requests>(
  method: M,
  params: Requests[M][0],
) => Promise<Requests[M][1]>;
