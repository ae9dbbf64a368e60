"""agent-ls as users run it, but with a scratch folder for /etc and short waits between retries."""

import os
from pathlib import Path

from agent_ls import system
from agent_ls.cli.main import main
from agent_ls.models import retry

system.SYSTEM_SETTINGS_ROOT = Path(os.environ["TEST_SYSTEM_ROOT"])
retry.FIRST_DELAY_SECONDS = 0.01
main()
