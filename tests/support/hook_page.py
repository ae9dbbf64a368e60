"""Uses the page of hooks' runs, as our extension does."""

from tests.support.client import SPEAKS_OURS


class HookPage:
    def __init__(self, project, **features):
        ours = SPEAKS_OURS["experimental"]["agentLs"] | {"_hookPage": {}, **features}
        window = {"workDoneProgress": True}
        self.client = project.start_server({"experimental": {"agentLs": ours}, "window": window})
        self.client.handlers["window/workDoneProgress/create"] = None

    @property
    def shown(self):
        return self.client.params_of("agent/_hookPage")[-1]

    @property
    def text(self):
        return "\n".join(self.shown["lines"])

    @property
    def titles(self):
        return [section["title"] for section in self.shown["sections"]]

    @property
    def buttons(self):
        parts = [self.shown, *reversed(self.shown["sections"])]
        return {button["label"]: button["id"] for part in parts for button in part["buttons"]}

    def stream(self, name):
        (text,) = (t["text"] for t in self.shown["sections"][0]["texts"] if t["name"] == name)
        return text

    def press(self, label):
        return self.client.request("agent/_pressButton", {"id": self.buttons[label]})

    def show_run(self, event):
        hook_id = event.get("hookId") or event["_hookId"]
        self.client.request("agent/_showHookRun", {"hookId": hook_id, "runId": event["_runId"]})

    def run(self, command, *arguments):
        params = {"command": f"agent-ls._{command}", "arguments": arguments}
        self.client.request("workspace/executeCommand", params)

    def lenses(self, path):
        document = {"textDocument": {"uri": path.as_uri()}}
        offered = self.client.request("textDocument/codeLens", document) or ()
        return [lens["command"] for lens in offered]
