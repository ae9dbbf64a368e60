import json
import re
import sys

messages = json.load(sys.stdin).get("llm_request", {}).get("messages")
if messages is None:
    sys.exit("This hook got no request to a model: put it under BeforeModel.")

text = "\n".join(message["content"] for message in messages)
addresses = set(re.findall(r"\b[\w.+-]{1,64}@[\w.-]+\.[A-Za-z]{2,}\b", text))
secrets = [{"value": address, "kind": "email"} for address in addresses]
print(json.dumps({"agentLs": {"secrets": secrets}}))
