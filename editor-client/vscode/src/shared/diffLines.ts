export interface DiffLine {
  kind: "file" | "hunk" | "added" | "removed" | "same";
  text: string;
}

const KINDS: Record<string, DiffLine["kind"]> = { "+": "added", "-": "removed", "@": "hunk" };

/** Splits a unified diff into lines. A file's two header lines become one, with only its name. */
export function diffLines(diff: string): DiffLine[] {
  const lines = diff.replace(/\n$/, "").split("\n");
  const isHeader = (index: number) =>
    ["--- ", "+++ ", "@@"].every((start, offset) => lines[index + offset]?.startsWith(start));
  return lines.flatMap((text, index): DiffLine[] => {
    if (isHeader(index - 1)) return [];
    if (!isHeader(index)) return [{ kind: KINDS[text.charAt(0)] ?? "same", text }];
    const named = text === "--- /dev/null" ? lines[index + 1]! : text;
    return [{ kind: "file", text: named.slice(4) }];
  });
}

/** Leaves out the lines that name files, for a diff that is drawn under its file's name. */
export function withoutFileNames(lines: DiffLine[]): DiffLine[] {
  return lines.filter(({ kind }) => kind !== "file");
}
