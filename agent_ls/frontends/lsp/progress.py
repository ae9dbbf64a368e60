"""Shows work in the editor's own progress display, by `$/progress`."""

from lsprotocol import types

from agent_ls.frontends.lsp.rpc import Rpc


class ProgressBar:
    """One bar that the user can cancel. It does nothing for a client that has no such display."""

    def __init__(self, rpc: Rpc, token: str, title: str, percentage: int | None = None) -> None:
        """Shows the bar. A cancellation comes with `token`."""
        window = rpc.client_capabilities.window
        self._progress = rpc.work_done_progress if window and window.work_done_progress else None
        self._token = token
        if self._progress:
            create = types.WorkDoneProgressCreateParams(token)
            rpc.protocol.send_request(types.WINDOW_WORK_DONE_PROGRESS_CREATE, create)
            begin = types.WorkDoneProgressBegin(title, cancellable=True, percentage=percentage)
            self._progress.begin(token, begin)

    def report(self, message: str, percentage: int | None = None) -> None:
        if self._progress:
            report = types.WorkDoneProgressReport(
                cancellable=True, message=message, percentage=percentage
            )
            self._progress.report(self._token, report)

    def end(self, message: str | None = None) -> None:
        if self._progress:
            self._progress.end(self._token, types.WorkDoneProgressEnd(message=message))
            self._progress.tokens.pop(self._token, None)
