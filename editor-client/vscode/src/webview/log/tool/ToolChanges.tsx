/** The files that a call changed, under its row. Each opens to show its diff. */

import { useState } from "preact/hooks";
import type { ChangedFile } from "../../../protocol";
import { countOfFiles } from "../../../shared/counts";
import { diffLines, withoutFileNames } from "../../../shared/diffLines";
import { pathOf } from "../../../shared/paths";
import { revealHidden, revealReordering } from "../../../shared/plainText";
import { Diff } from "../../components/Diff";
import { FileList } from "../../components/FileList";
import { FileName } from "../../components/FileName";
import { Icon } from "../../components/Icon";
import type { ToolItem } from "../../state/reducer";

const SHOWN_FILES = 3;

export function ToolChanges({ tool, root }: { tool: ToolItem; root: string }) {
  const { changes = [], omittedChanges = 0 } = tool;
  if (changes.length + omittedChanges === 0) return null;
  const count = new Set(changes.map(({ uri }) => uri)).size + omittedChanges;
  const again = changes.length + omittedChanges - count;
  // The user answered for these, so they must not be folded away.
  const putBackFirst = changes.toSorted((a, b) => Number(!a.isPutBack) - Number(!b.isPutBack));
  return (
    <div class="tool-changes" role="group" aria-label="Files that this call changed">
      {count > SHOWN_FILES + 1 && (
        <small>
          Changed {countOfFiles(count)}
          {again > 0 && `, and hooks changed ${again} of them again`}
        </small>
      )}
      <FileList files={putBackFirst} limit={SHOWN_FILES} omitted={omittedChanges}>
        {(file, index) => <Change key={index} file={file} root={root} />}
      </FileList>
    </div>
  );
}

function Change({ file, root }: { file: ChangedFile; root: string }) {
  const { uri, diff, note, isPutBack, isByHook } = file;
  const [isOpen, setOpen] = useState(false);
  const remarks = [isByHook && "by a hook", isPutBack && "put back", note].filter(Boolean);
  const line = (
    <>
      <FileName file={file} root={root} />
      {diff && <Icon name="chevron-right" />}
    </>
  );
  return (
    <li data-verdict={isPutBack ? "reverted" : undefined}>
      {diff ? (
        <button
          class="file"
          title={pathOf(uri)}
          aria-expanded={isOpen}
          onClick={() => setOpen(!isOpen)}
        >
          {line}
        </button>
      ) : (
        <span class="file" title={pathOf(uri)}>
          {line}
        </span>
      )}
      {remarks.length > 0 && <small class="remarks">{revealHidden(remarks.join(" · "))}</small>}
      {isOpen && diff && <Diff lines={withoutFileNames(diffLines(revealReordering(diff)))} />}
    </li>
  );
}
