import { expect, test, vi } from "vitest";
import { pickModel } from "../src/pickers/modelPicker";
import type { Request } from "../src/server/requests";

const picker = vi.hoisted(() => ({
  value: "",
  items: [] as unknown[],
  selectedItems: [] as unknown[],
  accept: () => {},
  hide: () => {},
  onDidAccept: (listener: () => void) => (picker.accept = listener),
  onDidHide: (listener: () => void) => (picker.hide = listener),
  show: () => {},
  dispose: () => {},
}));

vi.mock("vscode", () => ({
  ThemeIcon: class {},
  window: { createQuickPick: () => picker },
}));

const LISTED = "gemini/gemini-4-hydrogen";
const request = (() => Promise.resolve({ models: [{ id: LISTED }], problems: [] })) as Request;

test.each([
  ["work/coder", 1, "work/coder"],
  ["work/coder", 0, "work/coder"],
  ["Gem hydro", 1, LISTED],
  ["", 1, LISTED],
])("typing %j, with %i of the first rows named, chooses %s", async (typed, rows, chosen) => {
  const picked = pickModel(request, undefined, vi.fn());
  await vi.waitFor(() => expect(picker.items).toHaveLength(3));

  picker.value = typed;
  picker.selectedItems = picker.items.slice(0, rows);
  picker.accept();

  expect(await picked).toBe(chosen);
});
