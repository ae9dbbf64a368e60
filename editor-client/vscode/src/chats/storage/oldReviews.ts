/** The kept and reverted marks that version 0.1.0 saved in the window's state. */

import type { FilesReviewed } from "../../protocol";
import type { ChatEvent } from "../../shared/messages";

export interface OldReview {
  turnId: string;
  uri: string;
  verdict: FilesReviewed["verdict"];
}

/** Returns the old marks as events, except those that the server has a later mark for. */
export function eventsOfOldReviews(reviews: OldReview[], stored: ChatEvent[]): FilesReviewed[] {
  const marks = stored.filter((event) => event.type === "filesReviewed");
  const isReplaced = ({ turnId, uri }: OldReview) =>
    marks.some(({ ofTurnId, uris }) => ofTurnId === turnId && uris.includes(uri));
  return reviews
    .filter((review) => !isReplaced(review))
    .map(({ turnId, uri, verdict }) => ({
      type: "filesReviewed",
      ofTurnId: turnId,
      uris: [uri],
      verdict,
    }));
}
