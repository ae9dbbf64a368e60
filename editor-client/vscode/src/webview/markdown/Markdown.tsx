/** Draws a model's Markdown from its tokens, so that none of its text is ever read as HTML. */

import type { Token } from "markdown-it";
import { type ComponentChild, type ComponentChildren, h } from "preact";
import { memo } from "preact/compat";
import { useRef } from "preact/hooks";
import { postToHost } from "../host";
import { parseBlocks, type Parsed } from "./blocks";
import { CodeBlock } from "./CodeBlock";
import { REFERENCE_IN_PROSE, referenceIn } from "./references";

export function Markdown({ text }: { text: string }) {
  const parsed = useRef<Parsed | undefined>(undefined);
  const { settled, open } = (parsed.current = parseBlocks(text, parsed.current));
  return (
    <div class="markdown">
      {[...settled, ...open].map((tokens, index) => (
        <Block key={index} tokens={tokens} />
      ))}
    </div>
  );
}

const Block = memo(({ tokens }: { tokens: Token[] }) => <>{nodesOf(tokens)}</>);

function nodesOf(tokens: Token[]): ComponentChild[] {
  const stack: { opener?: Token; children: ComponentChild[] }[] = [{ children: [] }];
  for (const token of tokens) {
    if (token.nesting > 0) {
      stack.push({ opener: token, children: [] });
    } else if (token.nesting < 0) {
      const { opener, children } = stack.pop()!;
      stack.at(-1)!.children.push(elementOf(opener!, children));
    } else {
      const isInLink = stack.some(({ opener }) => opener?.tag === "a");
      stack.at(-1)!.children.push(leafOf(token, isInLink));
    }
  }
  return stack[0]!.children;
}

function elementOf(opener: Token, children: ComponentChild[]): ComponentChild {
  if (opener.hidden) return children;
  if (opener.tag === "ol") return <ol start={Number(opener.attrGet("start") ?? 1)}>{children}</ol>;
  if (opener.tag !== "a") return h(opener.tag, null, children);
  const address = String(opener.attrGet("href"));
  if (referenceIn(address)) return <FileLink to={address}>{children}</FileLink>;
  // A link's text and title are the model's to choose, so hovering shows where it really leads.
  return (
    <a href={address} title={address}>
      {children}
    </a>
  );
}

function leafOf({ type, content, info, children }: Token, isInLink: boolean): ComponentChild {
  switch (type) {
    case "inline":
      return nodesOf(children ?? []);
    case "fence":
    case "code_block":
      return <CodeBlock code={content.replace(/\n$/, "")} language={info.trim().split(/\s/)[0]!} />;
    case "code_inline":
      return (
        <FileLink to={isInLink ? "" : content}>
          <code>{content}</code>
        </FileLink>
      );
    case "softbreak":
      return "\n";
    case "hardbreak":
      return <br />;
    case "hr":
      return <hr />;
    default:
      if (isInLink) return content;
      return content.split(REFERENCE_IN_PROSE).map((part, index) =>
        index % 2 ? (
          <FileLink key={index} to={part}>
            {part}
          </FileLink>
        ) : (
          part
        ),
      );
  }
}

/** A link that opens a file, or only its children if `to` names none. */
function FileLink({ to, children }: { to: string; children: ComponentChildren }) {
  const reference = referenceIn(to);
  if (!reference) return <>{children}</>;
  const open = () => postToHost({ type: "openFile", ...reference });
  return (
    <a
      role="link"
      tabIndex={0}
      title={`Open ${to}`}
      onClick={open}
      onKeyDown={({ key }) => key === "Enter" && open()}
    >
      {children}
    </a>
  );
}
