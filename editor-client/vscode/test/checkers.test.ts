import { beforeEach, expect, test, vi } from "vitest";
import type { TextDocument } from "vscode";
import { mayBeChecked } from "../src/editor/checkers";

const editor = vi.hoisted(() => ({
  DiagnosticSeverity: { Warning: 1 },
  TabInputText: class {
    constructor(readonly uri: unknown) {}
  },
  TabInputTextDiff: class {},
  extensions: { all: [] as object[] },
  languages: { getDiagnostics: ({ problems }: { problems: object[] }) => problems },
  window: { tabGroups: { all: [] as object[] } },
  workspace: { textDocuments: [] as object[] },
}));
vi.mock("vscode", () => editor);

function open(languageId: string, { isInTab = false, severities = [] as number[] } = {}) {
  const name = `${editor.workspace.textDocuments.length}.${languageId}`;
  const problems = severities.map((severity) => ({ severity }));
  const document = { languageId, uri: { scheme: "file", problems, toString: () => name } };
  editor.workspace.textDocuments.push(document);
  const tabs = isInTab ? [{ input: new editor.TabInputText(document.uri) }] : [];
  editor.window.tabGroups.all.push({ tabs });
  return document as unknown as TextDocument;
}

beforeEach(() => {
  editor.extensions.all = [];
  editor.window.tabGroups.all = [];
  editor.workspace.textDocuments = [];
});

test("VS Code checks its own languages only in tabs", () => {
  expect(mayBeChecked(open("typescript", { isInTab: true, severities: [0] }))).toBe(true);
  expect(mayBeChecked(open("typescript"))).toBe(false);
  expect(mayBeChecked(open("python", { isInTab: true }))).toBe(false);
});

test.each([
  ["a.checker", { main: "a.js", activationEvents: ["onLanguage:python"] }, true],
  ["a.checker", { main: "a.js", contributes: { languages: [{ id: "python" }] } }, true],
  ["a.grammar", { contributes: { languages: [{ id: "python" }] } }, false],
  ["a.other", { main: "a.js", activationEvents: ["onLanguage:go", "onStartupFinished"] }, false],
  ["vscode.own", { main: "a.js", activationEvents: ["onLanguage:python"] }, false],
])("%s with %j may check Python: %s", (id, packageJSON, expected) => {
  editor.extensions.all = [{ id, packageJSON }];
  expect(mayBeChecked(open("python"))).toBe(expected);
});

test("a language counts as checked from its first error or warning on", () => {
  expect(mayBeChecked(open("ruby", { severities: [2] }))).toBe(false);
  expect(mayBeChecked(open("ruby", { severities: [1] }))).toBe(true);
  editor.workspace.textDocuments = [];
  expect(mayBeChecked(open("ruby"))).toBe(true);
});
