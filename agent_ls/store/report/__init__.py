"""Adds up the stored chats for `agent-ls report`. Nothing here writes or takes a lock."""
