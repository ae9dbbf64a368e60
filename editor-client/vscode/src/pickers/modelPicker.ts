/** The quick pick for a chat's model: one that a provider lists, or a name that the user types. */

import * as vscode from "vscode";
import { showToast } from "../notifications/toast";
import type { Request } from "../server/requests";
import { messageOf } from "../shared/errors";
import { asLabel, escapeMarkup } from "../shared/plainText";
import { tickIf } from "./modeAndEffort";

type Row = vscode.QuickPickItem & { model?: string };

const TITLE = "Model, from the Next Prompt On";
const SET_KEY: Row = { label: "Set API Key…", iconPath: new vscode.ThemeIcon("key") };
// Its label does not change with the typed text, so no key waits for the rows to be drawn again.
const TYPED: Row = {
  label: "Use the typed name",
  description: "PROVIDER/NAME",
  iconPath: new vscode.ThemeIcon("edit"),
  alwaysShow: true,
};

/** Returns a name that the server accepts, or undefined if the user chose none. */
export async function pickModel(
  request: Request,
  current: string | undefined,
  setKey: () => Promise<void>,
): Promise<string | undefined> {
  const { row, typed } = await pickRow(request, current);
  if (row === SET_KEY) await setKey();
  if (row !== TYPED) return row?.model;
  if (!typed) return askForName(request, "");
  const problem = await problemWith(request, typed);
  return problem ? askForName(request, typed, problem) : typed;
}

/** Opens at once, so that a name can be typed while a provider is slow to list its models. */
function pickRow(request: Request, current?: string): Promise<{ row?: Row; typed: string }> {
  const picker = vscode.window.createQuickPick<Row>();
  picker.title = TITLE;
  picker.placeholder = "Choose a model, or type PROVIDER/NAME";
  picker.items = [TYPED, SET_KEY];
  picker.busy = true;

  let isOpen = true;
  void listModels(request).then((models) => {
    if (!isOpen) return;
    const rows = models.map((model) => ({
      label: asLabel(model),
      iconPath: tickIf(model === current),
      model,
    }));
    picker.items = [...rows, TYPED, SET_KEY];
    picker.busy = false;
  });

  let row: Row | undefined;
  picker.onDidAccept(() => {
    const selected = picker.selectedItems[0];
    const typed = picker.value.trim();
    // VS Code names a row by its place, so an Enter just as the list arrives can name another.
    row ??= typed && !(selected && couldMatch(selected, typed)) ? TYPED : selected;
    if (row) picker.hide();
  });
  return new Promise((resolve) => {
    picker.onDidHide(() => {
      isOpen = false;
      resolve({ row, typed: picker.value.trim() });
      picker.dispose();
    });
    picker.show();
  });
}

/** Returns whether the row has the typed characters in order, as each row that is shown does. */
function couldMatch({ label }: Row, typed: string): boolean {
  const characters = typed.toLowerCase().match(/[a-z0-9]/g) ?? [];
  let end = 0;
  return characters.every((character) => (end = label.toLowerCase().indexOf(character, end) + 1));
}

/** Returns the models that could be listed, and shows why any others could not. */
async function listModels(request: Request): Promise<string[]> {
  const { models, problems } = await request("agent/listModels", {}).catch((error: unknown) => ({
    models: [],
    problems: [messageOf(error)],
  }));
  if (problems.length) showToast({ severity: "warning", message: problems.join(" ") });
  return models.map(({ id }) => id);
}

/** Shows the name with what is wrong with it, until the user corrects it or gives up. */
function askForName(
  request: Request,
  value: string,
  problem?: string,
): Promise<string | undefined> {
  // `showInputBox` would show no message until the user had typed again.
  const box = vscode.window.createInputBox();
  box.title = TITLE;
  box.placeholder = "PROVIDER/NAME, such as ollama/qwen3";
  box.value = value;
  box.validationMessage = problem;

  let accepted: string | undefined;
  box.onDidAccept(async () => {
    const name = box.value.trim();
    box.validationMessage = await problemWith(request, name);
    if (box.validationMessage) return;
    accepted = name;
    box.hide();
  });
  return new Promise((resolve) => {
    box.onDidHide(() => {
      box.dispose();
      resolve(accepted);
    });
    box.show();
  });
}

function problemWith(request: Request, model: string): Promise<string | undefined> {
  return request("agent/_checkModel", { model }).then(
    () => undefined,
    (error: unknown) => escapeMarkup(messageOf(error)),
  );
}
