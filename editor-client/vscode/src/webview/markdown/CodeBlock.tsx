import DOMPurify from "dompurify";
import hljs from "highlight.js/lib/common";
import { memo } from "preact/compat";
import { useState } from "preact/hooks";
import { IconButton } from "../components/Icon";
import { postToHost } from "../host";

// A block is highlighted again with each update while it streams.
const MAX_HIGHLIGHTED_CHARS = 10_000;
const COPIED_MS = 1500;

export const CodeBlock = memo(({ code, language }: { code: string; language: string }) => {
  const [isCopied, setCopied] = useState(false);
  const html = highlighted(code, language);

  function copy() {
    postToHost({ type: "copy", text: code });
    setCopied(true);
    setTimeout(() => setCopied(false), COPIED_MS);
  }

  return (
    <div class="code-block">
      <div class="bar">
        <small class="clipped">{language}</small>
        <IconButton
          icon={isCopied ? "check" : "copy"}
          label={isCopied ? "Copied" : "Copy"}
          onClick={copy}
        />
        <IconButton
          icon="insert"
          label="Insert at cursor"
          onClick={() => postToHost({ type: "insert", text: code })}
        />
      </div>
      <pre tabIndex={0}>
        {html ? (
          <code key="html" dangerouslySetInnerHTML={{ __html: html }} />
        ) : (
          <code>{code}</code>
        )}
      </pre>
    </div>
  );
});

function highlighted(code: string, language: string): string | undefined {
  if (code.length > MAX_HIGHLIGHTED_CHARS || !hljs.getLanguage(language)) return undefined;
  const { value } = hljs.highlight(code, { language, ignoreIllegals: true });
  return DOMPurify.sanitize(value, { ALLOWED_TAGS: ["span"], ALLOWED_ATTR: ["class"] });
}
