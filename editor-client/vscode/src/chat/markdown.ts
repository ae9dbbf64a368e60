/** Turns a model's Markdown into HTML that can load nothing and run nothing. */

import DOMPurify from "dompurify";
import MarkdownIt from "markdown-it";

const WEB_ADDRESS = /^https?:\/\//i;
const TAGS =
  "a blockquote br code em h1 h2 h3 h4 h5 h6 hr li ol p pre s strong table tbody td th thead tr ul";

// An image would be fetched unasked, and its address could carry the user's code away.
const parser = new MarkdownIt({ html: false }).disable("image");
parser.validateLink = (address) => WEB_ADDRESS.test(address);

// A link's text and title are the model's to choose, so hovering shows where it really leads.
DOMPurify.addHook("afterSanitizeAttributes", (node) => {
  if (node.tagName === "A") node.setAttribute("title", node.getAttribute("href") ?? "");
});

export function toHtml(markdown: string): string {
  return DOMPurify.sanitize(parser.render(markdown), {
    ALLOWED_TAGS: TAGS.split(" "),
    ALLOWED_ATTR: ["href", "start"],
    ADD_URI_SAFE_ATTR: ["start"],
    ALLOWED_URI_REGEXP: WEB_ADDRESS,
  });
}
