import { expect, test, vi } from "vitest";
import { pickMode } from "../src/pickers/modeAndEffort";

// The user takes the last row, which is the loosest mode on offer.
vi.mock("vscode", () => ({
  ThemeIcon: class {},
  window: { showQuickPick: (rows: unknown[]) => Promise.resolve(rows.at(-1)) },
}));

test("the mode's picker offers only the allowed modes, and all where none are listed", async () => {
  expect(await pickMode("ask", ["plan", "ask"])).toBe("ask");
  expect(await pickMode("ask", undefined)).toBe("auto");
});
