/** The files that a turn changed, for review. */

import { useMemo, useRef } from "preact/hooks";
import { folderOf, nameOf } from "../../shared/paths";
import { IconButton } from "../components/Icon";
import { postToHost } from "../host";
import type { Turn } from "../state/reducer";
import { changedFiles } from "../state/selectors";

export function ChangedFiles({
  turn,
  root,
  isIdle,
}: {
  turn: Turn;
  root: string;
  isIdle: boolean;
}) {
  const { turnId = "", items, reviews } = turn;
  const files = useMemo(() => changedFiles(items), [items]);
  const list = useRef<HTMLUListElement>(null);
  if (files.length === 0) return null;
  const undecided = files.filter(({ uri }) => !reviews[uri]);

  function ask(type: "compare" | "keep" | "revert", uri: string) {
    // The button is about to go. From the file's name, Tab leads on to the next file.
    const row = list.current!.children[files.findIndex((file) => file.uri === uri)];
    row?.querySelector("button")?.focus();
    postToHost({ type, turnId, uri });
  }

  return (
    <div class="card changes" role="group" aria-label="Changed files">
      <div class="heading">
        <b>{files.length === 1 ? "1 file changed" : `${files.length} files changed`}</b>
        {undecided.length > 1 && (
          <button class="link" onClick={() => undecided.forEach(({ uri }) => ask("keep", uri))}>
            Keep all
          </button>
        )}
        <button
          class="link"
          disabled={!isIdle}
          onClick={() => postToHost({ type: "undo", turnId })}
        >
          Undo turn
        </button>
      </div>
      <ul ref={list}>
        {files.map(({ uri, added, removed }) => {
          const name = nameOf(uri);
          return (
            <li key={uri} data-verdict={reviews[uri]}>
              <button class="clipped" title={`Compare ${name}`} onClick={() => ask("compare", uri)}>
                {name} <small>{folderOf(uri, root)}</small>
              </button>
              {added > 0 && <small class="plus">+{added}</small>}
              {removed > 0 && <small class="minus">−{removed}</small>}
              {reviews[uri] ? (
                <small class="verdict">{reviews[uri]}</small>
              ) : (
                <>
                  <IconButton
                    icon="check"
                    label={`Keep ${name}`}
                    onClick={() => ask("keep", uri)}
                  />
                  <IconButton
                    icon="discard"
                    label={`Revert ${name}`}
                    disabled={!isIdle}
                    onClick={() => ask("revert", uri)}
                  />
                </>
              )}
            </li>
          );
        })}
      </ul>
    </div>
  );
}
