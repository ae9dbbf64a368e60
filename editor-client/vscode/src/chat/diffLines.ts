export interface DiffLine {
  kind: "file" | "place" | "added" | "removed" | "same";
  text: string;
}

const KINDS: Record<string, DiffLine["kind"]> = { "+": "added", "-": "removed", "@": "place" };

export function diffLines(diff: string): DiffLine[] {
  const lines = diff.replace(/\n$/, "").split("\n");
  const firstHunk = lines.findIndex((line) => line.startsWith("@@"));
  return lines.map((text, index) => ({
    kind: index < firstHunk ? "file" : (KINDS[text.charAt(0)] ?? "same"),
    text,
  }));
}
