/** What the host and the chat both know of the tour. */

/** The prompt names it, since a model in the project's settings would need the user's trust. */
export const TOUR_MODEL = "script/.agent-ls/tour.json";
