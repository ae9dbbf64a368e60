/** The quick pick of this project's chats: those that are at work first, and a search of all. */

import * as vscode from "vscode";
import { withErrorToast } from "../notifications/toast";
import type { FoundSession } from "../protocol";
import type { Request } from "../server/requests";
import { CHAT_STATES, chatTitle } from "../shared/chatStates";
import type { ChatSummary } from "../shared/messages";
import { asLabel } from "../shared/plainText";
import { type ChatRow, switcherRows } from "./switcherRows";

const button = (icon: string, tooltip: string) => ({
  iconPath: new vscode.ThemeIcon(icon),
  tooltip,
});
const BUTTONS = {
  openInTab: button("link-external", "Open in a Tab"),
  rename: button("edit", "Rename"),
  export: button("markdown", "Export as Markdown"),
  delete: button("trash", "Delete"),
};
const WHEN = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

export interface PickedChat {
  row: ChatRow;
  action: "open" | keyof typeof BUTTONS;
}

type Item = vscode.QuickPickItem & { row: ChatRow };

/** Returns what the user chose, or undefined if the list was closed. */
export async function pickChat(
  request: Request,
  open: () => ChatSummary[],
  currentId: string,
): Promise<PickedChat | undefined> {
  const stored = await allSessions(request);
  const picker = vscode.window.createQuickPick<Item>();
  // The server has ranked the rows. This property is missing from the types, and stops a sort.
  Object.assign(picker, { sortByLabel: false });
  picker.title = "Chats";
  picker.placeholder = "Search titles and text";
  const list = (sessions: FoundSession[], query: string) =>
    (picker.items = switcherRows(open(), sessions, { query, currentId }).map((row) =>
      itemOf(row, row.id === currentId),
    ));
  list(stored, "");

  // One search at a time, and then one for whatever has been typed meanwhile.
  let listed = "";
  let searching: Promise<void> | undefined;
  async function search(): Promise<void> {
    while (listed !== picker.value) {
      const query = (listed = picker.value);
      const params = { query: query.slice(0, 500) };
      list(
        query.trim() ? (await request("agent/_searchSessions", params)).sessions : stored,
        query,
      );
    }
  }
  picker.onDidChangeValue(() => {
    picker.busy = true;
    searching ??= withErrorToast(search).then(() => {
      picker.busy = false;
      searching = undefined;
    });
  });

  let picked: PickedChat | undefined;
  const closeWith = (item: Item | undefined, action: PickedChat["action"]) => {
    // The list does not close at once, and a key that comes meanwhile must not undo the choice.
    picked ??= item && { row: item.row, action };
    if (picked) picker.hide();
  };
  picker.onDidAccept(() => {
    // The rows on screen are still those for fewer letters.
    if (searching) void searching.then(() => closeWith(picker.items[0], "open"));
    else closeWith(picker.selectedItems[0], "open");
  });
  picker.onDidTriggerItemButton(({ item, button }) => {
    const actions = Object.keys(BUTTONS) as (keyof typeof BUTTONS)[];
    closeWith(
      item,
      actions.find((action) => BUTTONS[action] === button)!,
    );
  });
  return new Promise((resolve) => {
    picker.onDidHide(() => {
      picker.dispose();
      resolve(picked);
    });
    picker.show();
  });
}

async function allSessions(request: Request): Promise<FoundSession[]> {
  const sessions: FoundSession[] = [];
  let cursor: string | undefined;
  do {
    const page = await request("agent/listSessions", { cursor });
    sessions.push(...page.sessions);
    cursor = page.nextCursor;
  } while (cursor);
  return sessions;
}

function itemOf(row: ChatRow, isCurrent: boolean): Item {
  const { title, state, draft, updatedAt, excerpt, sessionId } = row;
  const shown = state && CHAT_STATES[state];
  const icon = shown?.icon ?? (isCurrent ? "check" : draft ? "edit" : "blank");
  const remarks = [shown?.label, isCurrent && "This chat", draft && `Draft: ${asLabel(draft)}`];
  const when = updatedAt && WHEN.format(new Date(updatedAt));
  return {
    label: asLabel(chatTitle(title)),
    description: remarks.filter(Boolean).join(" · ") || when,
    detail: excerpt && asLabel(excerpt),
    iconPath: new vscode.ThemeIcon(state === "running" ? `${icon}~spin` : icon),
    // VS Code would filter by the label, and by words in the order of the query.
    alwaysShow: true,
    buttons: sessionId ? Object.values(BUTTONS) : [BUTTONS.openInTab, BUTTONS.delete],
    row,
  };
}
