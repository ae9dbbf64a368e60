/** Draws a model's Markdown from its tokens, so that none of its text is ever read as HTML. */

import type { Token } from "markdown-it";
import { type ComponentChild, h } from "preact";
import { memo } from "preact/compat";
import { useRef } from "preact/hooks";
import { Icon } from "../components/Icon";
import { parseBlocks, type Parsed } from "./blocks";
import { CodeBlock } from "./CodeBlock";
import { Alert, Cell, Table, Task } from "./elements";
import { Link, linkToFile } from "./Link";
import { referenceIn, splitAtReferences } from "./references";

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

interface Parent {
  opener?: Token;
  children: ComponentChild[];
  /** How many characters of Markdown its own text has. */
  chars: number;
}

function nodesOf(tokens: Token[]): ComponentChild[] {
  const stack: Parent[] = [{ children: [], chars: 0 }];
  for (const token of tokens) {
    if (token.nesting > 0) {
      stack.push({ opener: token, children: [], chars: 0 });
    } else if (token.nesting < 0) {
      const closed = stack.pop()!;
      stack.at(-1)!.children.push(elementOf(closed.opener!, closed));
    } else {
      const parent = stack.at(-1)!;
      const isInLink = stack.some(({ opener }) => opener?.tag === "a");
      parent.children.push(leafOf(token, isInLink));
      parent.chars += token.content.length;
    }
  }
  return stack[0]!.children;
}

function elementOf(opener: Token, { children, chars }: Parent): ComponentChild {
  const { tag, hidden } = opener;
  if (hidden) return children;
  const [task, alert] = [attribute(opener, "task"), attribute(opener, "alert")];
  if (task) return <Task isDone={task === "x"}>{children}</Task>;
  if (alert) return <Alert kind={alert}>{children}</Alert>;
  switch (tag) {
    case "a":
      return <Link address={attribute(opener, "href")}>{children}</Link>;
    case "ol":
      return <ol start={Number(attribute(opener, "start") || 1)}>{children}</ol>;
    case "table":
      return <Table>{children}</Table>;
    case "th":
    case "td":
      return (
        <Cell tag={tag} align={attribute(opener, "style").split(":")[1]} chars={chars}>
          {children}
        </Cell>
      );
    default:
      return h(tag, null, children);
  }
}

function leafOf(token: Token, isInLink: boolean): ComponentChild {
  const { type, content, info, children } = token;
  switch (type) {
    case "inline":
      return nodesOf(children ?? []);
    case "fence":
    case "code_block":
      return <CodeBlock code={content.replace(/\n$/, "")} language={info.trim().split(/\s/)[0]!} />;
    case "code_inline":
      return linkToFile(isInLink ? undefined : referenceIn(content), <code>{content}</code>);
    case "image":
      return imageOf(token, isInLink);
    case "footnote_mark":
      return <sup>[{content}]</sup>;
    case "placeholder":
      return content;
    case "softbreak":
      return "\n";
    case "hardbreak":
      return <br />;
    case "hr":
      return <hr />;
    default:
      if (isInLink) return content;
      return splitAtReferences(content).map((part, index) =>
        index % 2 ? linkToFile(referenceIn(part), part) : part,
      );
  }
}

/** Draws an image as a link. Fetched unasked, its address could carry the user's code away. */
function imageOf(image: Token, isInLink: boolean): ComponentChild {
  const address = attribute(image, "src");
  const label = [<Icon name="file-media" />, image.content || address];
  return isInLink ? label : <Link address={address}>{label}</Link>;
}

function attribute(token: Token, name: string): string {
  return String(token.attrGet(name) ?? "");
}
