/** Makes a rule or a guard for a tool call. The server decides what is offered. */

import * as vscode from "vscode";
import { openLocation } from "../editor/navigation";
import { withErrorToast } from "../notifications/toast";
import type { CallOffer, ListOffersParams, ListOffersResult, TakeOfferResult } from "../protocol";
import type { Request } from "../server/requests";
import { asLabel, revealHidden } from "../shared/plainText";
import { withEscapeToChat } from "../views/escape";

const ICONS: Record<CallOffer["kind"], string> = {
  deny: "circle-slash",
  ask: "question",
  guard: "shield",
  allow: "check",
};
const TRY = "Try It on Past Calls";

/** Asks what to make and where, has the server write it, and opens it. */
export async function makeRule(request: Request, call: ListOffersParams): Promise<void> {
  const listed = await request("agent/_listOffers", call);
  const picked = await withEscapeToChat(true, () => pickOffer(listed));
  if (!picked) return;
  const made = await request("agent/_takeOffer", { ...call, ...picked });
  await openLocation(vscode.Uri.parse(made.uri), made.line);
  // Not awaited, since a notification can stay unanswered for ever.
  void withErrorToast(() => announce(made));
}

async function pickOffer({ title, note, offers, scopes }: ListOffersResult) {
  const row = await vscode.window.showQuickPick(
    offers.map((offer) => ({
      offer,
      label: asLabel(offer.label),
      description: asLabel(offer.covers),
      detail: offer.warning && `$(warning) ${asLabel(offer.warning)}`,
      iconPath: new vscode.ThemeIcon(ICONS[offer.kind]),
    })),
    {
      title: `Make a Rule or Guard for: ${revealHidden(title)}`,
      placeHolder: note ?? "What should happen to such a call from now on?",
    },
  );
  if (!row) return;
  const target = await vscode.window.showQuickPick(scopes, {
    title: revealHidden(row.offer.label),
    placeHolder: "Where does it apply?",
  });
  return target && { offerId: row.offer.id, scope: target.scope };
}

async function announce({ message, isWarning, hookId }: TakeOfferResult): Promise<void> {
  const { showInformationMessage, showWarningMessage } = vscode.window;
  const show = isWarning ? showWarningMessage : showInformationMessage;
  if (await show(asLabel(message), ...(hookId ? [TRY] : []))) {
    await vscode.commands.executeCommand("agent-ls._tryOnPastCalls", hookId);
  }
}
