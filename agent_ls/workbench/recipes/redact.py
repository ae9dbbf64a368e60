import json
import re
import sys

messages = json.load(sys.stdin)["llm_request"]["messages"]
text = "\n".join(message["content"] for message in messages)
addresses = set(re.findall(r"\b[\w.+-]{1,64}@[\w.-]+\.[A-Za-z]{2,}\b", text))
secrets = [{"value": address, "kind": "email"} for address in addresses]
print(json.dumps({"agentLs": {"secrets": secrets}}))
