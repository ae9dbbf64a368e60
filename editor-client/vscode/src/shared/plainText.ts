/** Keeps text from a model, a tool or a hook from being drawn as anything but itself. */

const ZERO_WIDTH_SPACE = "\u200b";

/**
 * Keeps VS Code from drawing `$(name)` as an icon and `[label](command:...)` as a link. A backslash
 * would escape only some of these, and would be shown before the rest.
 */
export function escapeMarkup(text: string): string {
  return text.replace(/([$\]])\(/g, `$1${ZERO_WIDTH_SPACE}(`);
}

/** Spells out the characters with which a command could look like another. */
export function revealHidden(text: string): string {
  return text.replace(/(?![\t\n]|\r\n)[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, spellOut);
}

/** Spells out only the characters that reorder text. In prose, spelling out all breaks emoji. */
export function revealReordering(text: string): string {
  return text.replace(/[\u202a-\u202e\u2066-\u2069]/g, spellOut);
}

function spellOut(character: string): string {
  return `\\u{${character.codePointAt(0)?.toString(16)}}`;
}

/** Returns the text as one plain line, for a row of a quick pick or a tree. */
export function asLabel(text: string): string {
  return escapeMarkup(revealHidden(text)).replace(/\s*\n\s*/g, " ");
}
