import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { countOfFiles } from "../../shared/counts";

interface Props<File> {
  files: File[];
  /** How many are drawn until the user asks for all. */
  limit: number;
  /** How many more the server left out. */
  omitted?: number;
  /** Draws one file, as a list item. */
  children: (file: File, index: number) => ComponentChildren;
}

/** A list of files, which is folded if it is long. */
export function FileList<File>({ files, limit, omitted = 0, children }: Props<File>) {
  const [showsAll, setShowsAll] = useState(false);
  // The link takes a line too.
  const isLong = files.length > limit + 1;
  const isFolded = isLong && !showsAll;
  return (
    <>
      <ul class="files">{(isFolded ? files.slice(0, limit) : files).map(children)}</ul>
      {omitted > 0 && !isFolded && <small>Not listed: {countOfFiles(omitted, "more")}</small>}
      {isLong && (
        <button class="link fold" aria-expanded={showsAll} onClick={() => setShowsAll(!showsAll)}>
          {showsAll ? "Show fewer" : `Show ${countOfFiles(files.length - limit, "more")}`}
        </button>
      )}
    </>
  );
}
