/** Recognises what may be a reference to a file, such as `src/cart.py:12`. */

export interface Reference {
  path: string;
  line?: number;
}

const MAX_CHARS = 300;
// As in `:12`, `:12:5`, `:3-9`, `#L12` and `#L3-L9`.
const POSITION = String.raw`(?::|#L)(?<line>\d{1,7})(?:[-–:C]L?\d+){0,3}`;
// No scheme and no two leading slashes, so that it can name no command and no other machine.
const PATH = String.raw`(?![/\\]{2})(?<path>(?:[A-Za-z]:[/\\])?[^:\p{Cc}]+?)`;
const REFERENCE = new RegExp(`^${PATH}(?:${POSITION})?$`, "u");
const WORD = new RegExp(String.raw`[\p{L}\p{M}\p{N}_@+./\\-]+(?:${POSITION})?`, "gu");
// In prose, "build" is only a word, even if a file has that name.
const LOOKS_LIKE_A_FILE = /[./\\:#]\S|\b(?:[A-Z][a-z]+file|LICEN[CS]E|README)\b/;

/** Reads the whole text as a reference. Only the project can tell whether it names a file. */
export function referenceIn(text: string): Reference | undefined {
  const { path, line } = (text.length < MAX_CHARS && REFERENCE.exec(text)?.groups) || {};
  if (!path || !/\p{L}/u.test(path)) return undefined;
  return { path, line: Number(line) || undefined };
}

/** Reads a link's address as a reference. A heading's anchor, as in `a.md#usage`, is dropped. */
export function referenceInAddress(address: string): Reference | undefined {
  try {
    return referenceIn(decodeURIComponent(address.replace(/#(?!L\d).*/, "")));
  } catch {
    return undefined;
  }
}

/** Splits prose, leaving each word that may be a reference at an odd index. */
export function splitAtReferences(prose: string): string[] {
  if (!LOOKS_LIKE_A_FILE.test(prose)) return [prose];
  const parts: string[] = [];
  let end = 0;
  for (const { 0: match, index } of prose.matchAll(WORD)) {
    if (match.length >= MAX_CHARS) continue;
    const word = match.replace(/\.+$/, "");
    if (!LOOKS_LIKE_A_FILE.test(word)) continue;
    parts.push(prose.slice(end, index), word);
    end = index + word.length;
  }
  return [...parts, prose.slice(end)];
}
