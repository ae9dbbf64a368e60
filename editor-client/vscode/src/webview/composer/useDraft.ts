import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { ImageBlock } from "../../protocol";
import { EMPTY_DRAFT } from "../../shared/draft";
import { postToHost, storedDraft, storeDraft } from "../host";

/** Holds the draft, and stores it so that it outlasts a reload. The host stores its images. */
export function useDraft() {
  const [draft, setDraft] = useState(() => storedDraft() ?? EMPTY_DRAFT);
  const kept = useRef<ImageBlock[]>([]);

  useLayoutEffect(() => {
    const { text, attachments } = draft;
    // This is written out with each key, for which images are too large.
    storeDraft({ text, attachments: attachments.filter(({ type }) => type !== "image") });
    const images = attachments.filter((one) => one.type === "image");
    const isKept =
      images.length === kept.current.length && images.every((one) => kept.current.includes(one));
    if (!isKept) postToHost({ type: "draftImages", images });
    kept.current = images;
  }, [draft]);

  return [draft, setDraft] as const;
}
