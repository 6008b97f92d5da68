"""What a user's program does: asks through an SDK that takes its settings from the environment, and parses the reply.

program.py SDK [whole|stream REPLY]...
"""

import json
import sys
from typing import Any


def through_openai(client: Any, prompt: str, stream: bool) -> str:
    answer = client.chat.completions.create(model="m", messages=[{"role": "user", "content": prompt}], stream=stream)
    return "".join(chunk.choices[0].delta.content or "" for chunk in answer) if stream else str(answer.choices[0].message.content)


def openai(prompt: str, stream: bool) -> str:
    from openai import OpenAI

    return through_openai(OpenAI(), prompt, stream)


def azure(prompt: str, stream: bool) -> str:
    from openai import AzureOpenAI

    return through_openai(AzureOpenAI(api_version="2024-10-21"), prompt, stream)


def anthropic(prompt: str, stream: bool) -> str:
    from anthropic import Anthropic

    client, request = Anthropic(), {"model": "m", "max_tokens": 99, "messages": [{"role": "user", "content": prompt}]}
    if not stream:
        return str(client.messages.create(**request).content[0].text)
    with client.messages.stream(**request) as answer:
        return "".join(answer.text_stream)


def gemini(prompt: str, stream: bool) -> str:
    from google.genai import Client

    with Client() as client:
        if stream:
            return "".join(chunk.text or "" for chunk in client.models.generate_content_stream(model="m", contents=prompt))
        return str(client.models.generate_content(model="m", contents=prompt).text)


def ollama(prompt: str, stream: bool) -> str:
    from ollama import chat

    answer = chat(model="m", messages=[{"role": "user", "content": prompt}], stream=stream)
    return "".join(chunk.message.content for chunk in (answer if stream else [answer]))


def langchain(prompt: str, stream: bool) -> str:
    from langchain_openai import ChatOpenAI

    model = ChatOpenAI(model="m")
    return "".join(chunk.content for chunk in (model.stream(prompt) if stream else [model.invoke(prompt)]))


if __name__ == "__main__":
    ask = {sdk.__name__: sdk for sdk in [openai, azure, anthropic, gemini, ollama, langchain]}[sys.argv[1]]
    for mode, reply in zip(sys.argv[2::2], sys.argv[3::2], strict=True):
        print(json.loads(ask(f"Say: {reply}", mode == "stream")), flush=True)
