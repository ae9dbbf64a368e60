"""The sandbox's settings, and the bounds that it sets for commands and file tools alike."""

import math
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from agent_ls.protocol.base import Mode
from agent_ls.rules.access import Edits, Reads
from agent_ls.rules.restriction import restricting, spellings
from agent_ls.rules.rule import Rule
from agent_ls.util.system import SANDBOX_PRIVATE_FOLDERS, is_within

# In the home folder.
CREDENTIAL_STORES = (
    *(".ssh", ".gnupg", ".netrc", ".pgpass", ".password-store", ".vault-token"),
    *(".git-credentials", ".config/git/credentials", ".config/gh", ".config/glab-cli"),
    *(".aws", ".azure", ".config/gcloud", ".kube", ".docker", ".terraform.d/credentials.tfrc.json"),
    *(".yarnrc.yml", ".config/pypoetry/auth.toml", ".config/composer/auth.json"),
    *(".composer/auth.json", ".config/github-copilot", "snap/firefox", "snap/chromium"),
    *(".config/microsoft-edge", ".config/BraveSoftware"),
    *(".npmrc", ".pypirc", ".cargo/credentials", ".cargo/credentials.toml", ".gem/credentials"),
    *(".cache/huggingface/token", ".claude.json"),
    *(".local/share/keyrings", ".mozilla", ".config/google-chrome", ".config/chromium"),
    *("Library/Keychains", "Library/Cookies", "Library/Application Support/Google/Chrome"),
    "Library/Application Support/Firefox",
)
# In a workspace folder. An editor, a shell or Git runs what these say, outside the sandbox.
RUN_OUTSIDE = (
    *(".vscode/settings.json", ".vscode/tasks.json", ".vscode/launch.json"),
    *(".envrc", ".husky"),
)


@dataclass(frozen=True)
class SandboxSettings:
    """The merged `sandbox` settings. Commands, paths and hosts have the form of rules."""

    is_enabled: bool = False
    # A trusted file has enabled it, so that confined commands need no question in any mode.
    replaces_questions: bool = False
    # The setting and its file, if one makes confined commands ask all the same.
    asks_because: str | None = None
    allows_unsandboxed: bool = True
    # The administrator's file, if it requires the sandbox and lets no answer lead out of it.
    locked_by: Path | None = None
    excluded: Sequence[Rule] = ()
    allow_write: Sequence[Path] = ()
    deny_write: Sequence[Rule] = ()
    deny_read: Sequence[Rule] = ()
    allowed_domains: Sequence[Rule] = ()
    denied_domains: Sequence[Rule] = ()
    allowed_ports: Sequence[int] = ()

    def is_on(self, mode: Mode) -> bool:
        return self.is_enabled or mode == "sandbox"

    def allows_unasked(self, mode: Mode) -> bool:
        """Returns whether a confined command needs no question."""
        return not self.asks_because and (self.replaces_questions or mode == "sandbox")


@dataclass(frozen=True)
class Bounds:
    """What one agent may reach while the sandbox is on. Its methods read the disk."""

    settings: SandboxSettings
    # The workspace's folders. The first is the project's root.
    folders: Sequence[Path]
    temporary: Path
    # The `Read` and the `Edit` deny rules.
    denied_reads: Sequence[Rule]
    denied_edits: Sequence[Rule]
    # Credential stores, and our own data.
    secret: Sequence[Path]
    # Exceptions to `secret`: the long output of commands, and skills.
    readable: Sequence[Path]
    # Settings and hook scripts.
    protected: Sequence[Path]
    # Returns why commands cannot be confined on this machine, with the cure. It may block.
    find_problem: Callable[[], str | None]

    @property
    def root(self) -> Path:
        return self.folders[0]

    def extra_writable(self) -> list[Path]:
        """Returns the real paths of `allowWrite`.

        One inside a writable folder is left out, since a command could make it a link to anywhere.
        """
        named = self.settings.allow_write
        return [
            Path(os.path.realpath(path))
            for path in named
            if not any(is_within(path.parent, other) for other in (*self.folders, *named))
        ]

    def is_partly_enforced(self, rule: Rule) -> bool:
        """Returns whether a path rule takes in all below a folder that is above the workspace.

        Searching all of that before each command would take too long.
        """
        start = rule.start_folders(self.root)[-1]
        is_above = any(is_within(folder.parent, start) for folder in self.folders)
        is_a_root = start in (*self.folders, rule.base)
        return is_above and not is_a_root and rule.depth(self.root) == math.inf

    def is_secret(self, path: Path) -> bool:
        open_folders = (*self.readable, *self.folders)
        return any(
            is_within(spelling, store)
            and not any(is_within(spelling, f) and is_within(f, store) for f in open_folders)
            for spelling in spellings(path)
            for store in self.secret
        )

    def denies_read(self, path: Path) -> bool:
        return restricting(self.settings.deny_read, Reads(path), self.root) is not None

    def hides(self, path: Path) -> bool:
        return self.is_secret(path) or self.denies_read(path)

    def denies_write(self, path: Path) -> bool:
        return restricting(self.settings.deny_write, Edits(path), self.root) is not None

    def is_writable(self, path: Path) -> bool:
        real, writable = Path(os.path.realpath(path)), self.extra_writable()
        return any(is_within(real, folder) for folder in (*self.folders, self.temporary, *writable))

    def is_replaced(self, path: Path) -> bool:
        """Returns whether the path is in a folder of which commands get their own, such as /tmp."""
        is_private = any(is_within(s, f) for s in spellings(path) for f in SANDBOX_PRIVATE_FOLDERS)
        is_in_home = is_within(Path(os.path.realpath(path)), Path.home())
        return is_private and not (is_in_home or self.is_writable(path))
