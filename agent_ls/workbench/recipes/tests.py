import subprocess
import sys

run = subprocess.run([sys.executable, "-B", "-m", "unittest"], capture_output=True, text=True)
if run.returncode:
    print(run.stderr, file=sys.stderr)
    sys.exit(2)  # Sends the model back to work.
