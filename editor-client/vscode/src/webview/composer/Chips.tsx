import type { Attachment, FileAttachment } from "../../shared/messages";
import { labelOf } from "../../shared/paths";
import { Chip } from "../components/Chip";
import { Icon } from "../components/Icon";

interface Props {
  attachments: Attachment[];
  /** The active file, if it goes with the prompt only by choice. */
  suggested?: FileAttachment;
  isIgnored: boolean;
  add: (attachment: Attachment) => void;
  remove: (attachment: Attachment) => void;
}

/** The attachments in the prompt box. */
export function Chips({ attachments, suggested, isIgnored, add, remove }: Props) {
  if (attachments.length === 0 && !suggested) return null;
  const why = isIgnored ? "Git or a rule ignores it, so it is not attached. " : "";
  return (
    <ul class="chips" aria-label="To attach">
      {attachments.map((attachment, index) => (
        <Chip key={index} attachment={attachment} onRemove={() => remove(attachment)} />
      ))}
      {suggested && (
        <li class="suggested-chip">
          <button
            aria-label={`Attach ${labelOf(suggested)}`}
            title={`${why}Click to attach it.`}
            onClick={() => add(suggested)}
          >
            <Icon name="add" />
            <span class="clipped">{labelOf(suggested)}</span>
            {isIgnored && <i>ignored</i>}
          </button>
        </li>
      )}
    </ul>
  );
}
