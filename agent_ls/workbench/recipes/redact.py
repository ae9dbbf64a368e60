import json
import re
import sys

messages = json.load(sys.stdin)["llm_request"]["messages"]
text = "\n".join(message["content"] for message in messages)
addresses = set(re.findall(r"[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)*\.[A-Za-z]{2,}", text))
secrets = [{"value": address, "kind": "email"} for address in addresses]
print(json.dumps({"agentLs": {"secrets": secrets}}))
