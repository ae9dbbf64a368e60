"""Types into a file and saves it, with the messages that an editor sends."""


class Buffer:
    """A file that is open in the editor."""

    def __init__(self, project, name, text=None):
        self.project, self.name = project, name
        on_disk = project.read(name) if project.has(name) else ""
        self.text = on_disk if text is None else text
        self.document = project.open(name, self.text)
        self.until_seen()

    def change(self, text):
        self.text = text
        self.notify("didChange", contentChanges=[{"text": text}])
        return self.until_seen()

    def save(self):
        self.project.write(self.name, self.text)
        self.notify("didSave")
        return self.until_seen()

    def reload(self, text):
        """Another program writes the file, and the editor follows it."""
        self.project.write(self.name, text)
        return self.change(text)

    def notify(self, method, **params):
        params["textDocument"] = self.document | ({"version": 2} if params else {})
        self.project.client.send({"method": f"textDocument/{method}", "params": params})

    def until_seen(self):
        params = {"textDocument": self.document, "reason": 1}
        self.project.client.request("textDocument/willSaveWaitUntil", params)
        return self
