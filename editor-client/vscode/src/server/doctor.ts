import * as vscode from "vscode";
import { createVirtualDocument } from "../editor/virtualDocuments";
import type { DoctorParams } from "../protocol";
import type { Request } from "./requests";

/** Runs the server's checks, and opens the report. */
export async function runDoctor(request: Request, params: DoctorParams = {}): Promise<void> {
  const progress = { location: vscode.ProgressLocation.Window, title: "Checking agent-ls" };
  const { checks } = await vscode.window.withProgress(progress, () =>
    request("agent/_doctor", params),
  );
  const lines = checks.map(({ status, topic, message }) =>
    `${status.padEnd(8)} ${topic}: ${message}`.replaceAll("\n", `\n${" ".repeat(9)}`),
  );
  await vscode.window.showTextDocument(
    createVirtualDocument("/agent-ls doctor.txt", `${lines.join("\n")}\n`),
  );
}
