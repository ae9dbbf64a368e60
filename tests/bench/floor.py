"""The floor: a bare loop on google-genai that runs commands, and a hook if one is given."""

import asyncio
import json
import subprocess
import sys

from google import genai

_TOOL = {"name": "run_shell_command", "parameters_json_schema": {"type": "object"}}


async def main(hook):
    client = genai.Client(vertexai=False, http_options={"api_version": "v1beta"})
    contents = [{"role": "user", "parts": [{"text": "Go ahead."}]}]
    while True:
        config = {
            "tools": [{"function_declarations": [_TOOL]}],
            "http_options": {"extra_body": {"contents": contents}},
        }
        stream = await client.aio.models.generate_content_stream(
            model="m", contents="-", config=config
        )
        calls = [call async for chunk in stream for call in chunk.function_calls or ()]
        if not calls:
            return
        name, args = calls[0].name, calls[0].args
        if hook:
            subprocess.run(
                ["bash", "-c", hook], input=json.dumps(args).encode(), capture_output=True
            )
        output = subprocess.run(
            ["bash", "-c", args["command"]], capture_output=True, text=True
        ).stdout
        contents.append(
            {"role": "model", "parts": [{"functionCall": {"name": name, "args": args}}]}
        )
        contents.append(
            {
                "role": "user",
                "parts": [{"functionResponse": {"name": name, "response": {"output": output}}}],
            }
        )


if __name__ == "__main__":
    asyncio.run(main("".join(sys.argv[1:])))
