"""One chat: the Session, its queue of turns, and the factory that builds their agents."""
