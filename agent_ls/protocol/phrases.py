"""The words in events that are read back from stored chats, because no field says the same.

Stored chats keep the old words, so a phrase that changes must still be found in its old form.
"""

# Each begins a `toolResult`'s output.
NOT_RUN = "The turn ended before this call ran."
STOPPED_MIDWAY = "The turn ended while this call was running."
RESULT_UNREVIEWED = "It ran, but the turn ended before the after-tool hooks saw its result."
RESULT_WITHHELD = "It ran, but its result is withheld."
# It follows the model's spelling in the message of a question about a misspelled MCP tool.
NO_SUCH_TOOL = '", which is no tool.'
# It begins the summary of a `hookRewrote`.
REWROTE_CALL = "rewrote the call"
# It begins a `notice`, and has a place for the hook's display name.
HOOK_FAILED = "The hook {} failed: "
# Each begins a question's title, and has a place for the guard's display name or for the host.
GUARD_FAILED = "The guard {} failed. "
CONNECT_TO = "Let the command connect to {}"
