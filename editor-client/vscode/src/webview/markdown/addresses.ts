/** Decides which addresses may be links, and finds bare ones in prose as GitHub does. */

import type { MarkdownIt } from "markdown-it";
import { referenceInAddress } from "./references";

const TRAILING_PUNCTUATION = "?!.,:*_~";

export const isWebAddress = (address: string) => /^https?:\/\//i.test(address);

/** A markdown-it plugin. Any other address, such as a `command:`, stays text. */
export function addresses(parser: MarkdownIt): void {
  parser.validateLink = (address) =>
    isWebAddress(address) || address.startsWith("#") || referenceInAddress(address) !== undefined;
  // Decoded, an address could pass for another.
  parser.normalizeLinkText = (text) => text;

  // Without its "fuzzy" matching, which would take `cart.py` for a site in Paraguay.
  const { linkify } = parser.set({ linkify: true });
  linkify.set({ fuzzyLink: false, fuzzyEmail: false });
  for (const scheme of ["http:", "https:"]) {
    linkify.add(scheme, {
      validate: (text, start) => lengthAt(linkify.re.get_http_validator(), text, start),
    });
  }
  linkify.add("www.", {
    validate(text, start) {
      const isInPath = /[/\\.@-]/.test(text.charAt(start - "www.".length - 1));
      return isInPath ? 0 : lengthAt(linkify.re.get_relative_proto_validator(), text, start);
    },
    normalize: (match) => void (match.url = `http://${match.url}`),
  });
}

/** Returns the length of a sticky pattern's match, without the punctuation that ends it. */
function lengthAt(pattern: RegExp, text: string, start: number): number {
  pattern.lastIndex = start;
  const match = pattern.exec(text)?.[0] ?? "";
  let { length } = match;
  while (length > 0 && TRAILING_PUNCTUATION.includes(match.charAt(length - 1))) length--;
  return length;
}
