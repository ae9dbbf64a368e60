import json
import re
import sys

request = json.load(sys.stdin)["llm_request"]
for message in request["messages"]:
    message["content"] = re.sub(r"[\w.+-]{1,64}@[\w-]+(\.[\w-]+)+", "[email]", message["content"])
print(json.dumps({"hookSpecificOutput": {"llm_request": request}}))
