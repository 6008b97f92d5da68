"""Asks a model to review a migration, and parses the reply as JSON."""

import json
import os
import urllib.request

question = {
    "model": "reviewer",
    "messages": [{"role": "user", "content": "Review migration 0042. Reply with a JSON verdict."}],
}
request = urllib.request.Request(
    os.environ["OPENAI_BASE_URL"] + "/chat/completions",
    data=json.dumps(question).encode(),
    headers={"Content-Type": "application/json"},
)
with urllib.request.urlopen(request) as response:
    reply = json.load(response)["choices"][0]["message"]["content"]
print(json.loads(reply)["verdict"])
