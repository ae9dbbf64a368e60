/** The files that a turn changed, for review. */

import { useMemo } from "preact/hooks";
import type { NetChange } from "../../protocol";
import { countOfFiles } from "../../shared/counts";
import { nameOf } from "../../shared/paths";
import { onFirstClick } from "../components/clicks";
import { FileList } from "../components/FileList";
import { FileName } from "../components/FileName";
import { IconButton } from "../components/Icon";
import { postToHost } from "../host";
import { netChangesOf } from "../state/netChanges";
import type { Turn } from "../state/reducer";

const SHOWN_FILES = 8;

interface Props {
  turn: Turn;
  root: string;
  isIdle: boolean;
}

export function ChangedFiles({ turn, root, isIdle }: Props) {
  const { turnId = "", items, filesChanged, reviews } = turn;
  const { files, omitted = 0 } = useMemo(() => netChangesOf(turn), [items, filesChanged]);
  if (files.length === 0) return null;
  const undecided = files.map(({ uri }) => uri).filter((uri) => !reviews[uri]);

  function keepAll(event: MouseEvent) {
    focusFileIn(event, ".card");
    postToHost({ type: "keep", turnId, uris: undecided });
  }

  return (
    <div class="card changes" role="group" aria-label="Changed files">
      <div class="heading">
        <b>{countOfFiles(files.length + omitted)} changed</b>
        {undecided.length > 1 && (
          <button class="link" onClick={onFirstClick(keepAll)}>
            Keep all
          </button>
        )}
        <button
          class="link"
          disabled={!isIdle}
          onClick={onFirstClick(() => postToHost({ type: "undo", turnId }))}
        >
          Undo turn
        </button>
      </div>
      <FileList files={files} limit={SHOWN_FILES} omitted={omitted}>
        {(file) => <FileRow key={file.uri} file={file} turn={turn} root={root} isIdle={isIdle} />}
      </FileList>
    </div>
  );
}

function FileRow({ file, turn, root, isIdle }: Props & { file: NetChange }) {
  const { turnId = "", reviews } = turn;
  const { uri, added, removed } = file;
  const [name, verdict] = [nameOf(uri), reviews[uri]];
  const isReverted = verdict === "reverted";
  const ask = (type: "keep" | "revert" | "reapply") =>
    onFirstClick((event) => {
      focusFileIn(event, "li");
      postToHost(type === "keep" ? { type, turnId, uris: [uri] } : { type, turnId, uri });
    });

  return (
    <li data-verdict={verdict}>
      <button
        class="file"
        title={`Compare ${name}`}
        onClick={() => postToHost({ type: "compare", turnId, uri })}
      >
        <FileName file={file} root={root} />
      </button>
      {added > 0 && !isReverted && <small class="plus">+{added}</small>}
      {removed > 0 && !isReverted && <small class="minus">−{removed}</small>}
      {verdict ? (
        <small class="verdict">{verdict}</small>
      ) : (
        <IconButton icon="check" label={`Keep ${name}`} onClick={ask("keep")} />
      )}
      <IconButton
        icon={isReverted ? "redo" : "discard"}
        label={`${isReverted ? "Reapply" : "Revert"} ${name}`}
        disabled={!isIdle}
        onClick={ask(isReverted ? "reapply" : "revert")}
      />
    </li>
  );
}

/** Moves the focus from a button that is about to go or change, to the name of its file. */
function focusFileIn({ currentTarget }: MouseEvent, ancestor: string): void {
  (currentTarget as Element).closest(ancestor)?.querySelector<HTMLElement>(".file")?.focus();
}
