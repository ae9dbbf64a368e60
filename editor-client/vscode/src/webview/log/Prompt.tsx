import type { ComponentChildren } from "preact";
import { draftOf } from "../../shared/draft";
import type { Content } from "../../shared/messages";
import { Chip } from "../components/Chip";

interface Props {
  content: Content;
  label?: string;
  /** A button to go beside it. */
  children?: ComponentChildren;
}

export function Prompt({ content, label, children }: Props) {
  const { text, attachments } = draftOf(content);
  return (
    <div class="prompt-row">
      {children}
      <div class="prompt">
        {label && <small>{label}</small>}
        {text && (
          <p role="heading" aria-level={2}>
            {text}
          </p>
        )}
        {attachments.length > 0 && (
          <ul class="chips" aria-label="Attached">
            {attachments.map((attachment, index) => (
              <Chip key={index} attachment={attachment} />
            ))}
          </ul>
        )}
      </div>
    </div>
  );
}
