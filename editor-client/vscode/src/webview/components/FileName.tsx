import type { ChangedFile } from "../../protocol";
import { folderOf, nameOf } from "../../shared/paths";
import { Icon } from "./Icon";

const ICONS = { created: "diff-added", modified: "diff-modified", deleted: "diff-removed" };

/** A changed file's name and folder, after an icon for the kind of change. */
export function FileName({
  file,
  root,
}: {
  file: Pick<ChangedFile, "uri" | "kind">;
  root: string;
}) {
  const { uri, kind } = file;
  return (
    <>
      <span class="kind" data-kind={kind} role="img" aria-label={kind} title={kind}>
        <Icon name={ICONS[kind] ?? ICONS.modified} />
      </span>
      <span class="clipped">
        {nameOf(uri)} <small>{folderOf(uri, root)}</small>
      </span>
    </>
  );
}
