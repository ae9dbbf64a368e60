import * as vscode from "vscode";
import { withErrorToast } from "../notifications/toast";
import type { ListHooksResult } from "../protocol";
import type { Request } from "../server/requests";
import { asLabel, revealHidden } from "../shared/plainText";
import { type Health, type Row, rowsOf } from "./hookRows";

const { Checked, Unchecked } = vscode.TreeItemCheckboxState;
const { Expanded, None } = vscode.TreeItemCollapsibleState;

const ICONS: Record<Health, [id: string, color: string]> = {
  off: ["circle-slash", "disabledForeground"],
  broken: ["error", "list.errorForeground"],
  untrusted: ["shield", "list.warningForeground"],
  doubtful: ["warning", "list.warningForeground"],
  healthy: ["pass", "charts.green"],
  notRun: ["circle-large-outline", "foreground"],
};

/**
 * The Hooks view: every hook under its event, with its health and a switch. It lives as long as the
 * window.
 */
export class HooksView implements vscode.TreeDataProvider<Row> {
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChangeTreeData = this.changed.event;
  private rows: Row[] = [];
  private readonly tree: vscode.TreeView<Row>;

  constructor(request: Request, startServer: () => unknown) {
    this.tree = vscode.window.createTreeView("agent-ls.hooks", {
      treeDataProvider: this,
      manageCheckboxStateManually: true,
    });
    this.tree.onDidChangeVisibility(({ visible }) => visible && startServer());
    this.tree.onDidChangeCheckboxState(async ({ items }) => {
      for (const [{ hook }, state] of items) {
        if (!hook) continue;
        const params = { hookId: hook.hookId, isOn: state === Checked };
        await withErrorToast(() => request("agent/_switchHook", params));
      }
      // A switch that was refused goes back.
      this.changed.fire();
    });
  }

  show(listing: ListHooksResult): void {
    const rows = rowsOf(listing);
    if (JSON.stringify(rows) === JSON.stringify(this.rows)) return;
    this.rows = rows;
    this.changed.fire();
  }

  getChildren(parent?: Row): Row[] {
    return parent ? (parent.children ?? []) : this.rows;
  }

  getTreeItem(row: Row): vscode.TreeItem {
    const { description, tooltip, health, target, hook } = row;
    const icon = health && ICONS[health];
    return {
      id: row.id,
      label: asLabel(row.label),
      description: description && asLabel(description),
      tooltip: tooltip && revealHidden(tooltip),
      // Without this, a screen reader gets the tooltip in place of the name and the state.
      accessibilityInformation: { label: asLabel([row.label, description].join(" ").trim()) },
      iconPath: icon && new vscode.ThemeIcon(icon[0], new vscode.ThemeColor(icon[1])),
      collapsibleState: row.children?.length ? Expanded : None,
      contextValue: row.context,
      checkboxState: hook && {
        state: hook.state === "off" ? Unchecked : Checked,
        tooltip: `Turn ${hook.state === "off" ? "on" : "off"} in this project`,
      },
      command: target && {
        title: "Open",
        command: "agent-ls.openHookFile",
        arguments: [target.path, target.line],
      },
    };
  }

  dispose(): void {
    this.tree.dispose();
  }
}
