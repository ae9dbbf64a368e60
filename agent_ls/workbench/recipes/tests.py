import subprocess
import sys

run = subprocess.run([sys.executable, "-B", "-m", "unittest"], capture_output=True, text=True)
if run.returncode not in (0, 5):  # 5 means that there are no tests.
    print(run.stderr, file=sys.stderr)
    sys.exit(2)  # Sends the model back to work.
