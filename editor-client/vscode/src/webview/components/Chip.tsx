import type { FileBlock } from "../../protocol";
import type { Attachment } from "../../shared/messages";
import { folderOf, labelOf } from "../../shared/paths";
import { postToHost } from "../host";
import { Icon, IconButton } from "./Icon";

/** One attachment of a prompt. */
export function Chip({ attachment, onRemove }: { attachment: Attachment; onRemove?: () => void }) {
  const label = attachment.type === "file" ? labelOf(attachment) : attachment.type;
  return (
    <li class="chip">
      {attachment.type === "file" ? (
        <button
          title={`${folderOf(attachment.uri)}/${label}`}
          onClick={() => postToHost({ type: "openAttachment", file: attachment })}
        >
          <Icon name={iconOf(attachment)} />
          <span class="clipped">{label}</span>
        </button>
      ) : (
        <span>
          {attachment.type === "image" ? (
            <img alt="" src={`data:${attachment.mimeType};base64,${attachment.data}`} />
          ) : (
            <Icon name="warning" />
          )}
          {label}
        </span>
      )}
      {onRemove && <IconButton icon="close" label={`Remove ${label}`} onClick={onRemove} />}
    </li>
  );
}

function iconOf({ uri, range }: FileBlock): string {
  if (uri.endsWith("/")) return "folder";
  return range ? "selection" : "attach";
}
