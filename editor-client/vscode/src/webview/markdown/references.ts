/** Recognises the references to files that a model writes, such as `src/cart.py:12`. */

export interface Reference {
  path: string;
  line?: number;
}

// No scheme and no two leading slashes, so that it can name no command and no other machine.
const REFERENCE =
  /^(?<path>\/?(?:[\w@.-]+\/)*[\w@.-]+\.(?<extension>[a-z]\w{0,7}))(?:(?::|#L)(?<line>\d{1,7})(?:[:-]L?\d+)?)?$/i;
// Without a folder or a line, only the extension tells `cart.py` from `os.path`.
const EXTENSIONS =
  /^(py|[cm]?[jt]sx?|jsonc?|md|toml|ya?ml|rs|go|java|kt|rb|php|cs|cpp|hpp|c|h|sh|css|html|sql|lua|swift|txt)$/;

/** Splits prose, leaving each `path:line` at an odd index. */
export const REFERENCE_IN_PROSE = /(?<![^\s(])([\w@./-]{1,200}\.[a-z]\w{0,7}:\d+(?:[:-]\d+)?)/i;

export function referenceIn(text: string): Reference | undefined {
  const { path, extension = "", line } = (text.length < 300 && REFERENCE.exec(text)?.groups) || {};
  if (!path || !(path.includes("/") || line || EXTENSIONS.test(extension))) return undefined;
  return { path, line: Number(line) || undefined };
}
