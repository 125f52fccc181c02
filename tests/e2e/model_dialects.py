"""The four APIs of the scripted model: how each reads a request, and writes a reply."""

import collections
import json
import time
import uuid

# One conversation entry. kind is "user", "answer" or "result".
Entry = collections.namedtuple("Entry", "kind text call_id is_error", defaults=(None, None))
# One model reply: a tool call when tool is set, otherwise text.
Reply = collections.namedtuple("Reply", "model text tool args tokens_in tokens_out")


def new_id(prefix):
    return prefix + uuid.uuid4().hex[:24]


def text_of(content):
    if isinstance(content, list):
        return "\n".join(part["text"] for part in content if "text" in part)
    return content or ""


class Anthropic:
    @staticmethod
    def tools(body):
        return [tool.get("name") for tool in body.get("tools", [])]

    @staticmethod
    def history(body):
        for message in body["messages"]:
            content = message["content"]
            blocks = content if isinstance(content, list) else []
            results = [b for b in blocks if b["type"] == "tool_result"]
            for b in results:
                yield Entry(
                    "result", text_of(b.get("content")), b["tool_use_id"], b.get("is_error", False)
                )
            if message["role"] == "user" and not results:
                yield Entry("user", text_of(content))
            elif message["role"] == "assistant" and all(b["type"] != "tool_use" for b in blocks):
                yield Entry("answer", text_of(content))

    @staticmethod
    def whole(r):
        block = (
            {"type": "tool_use", "id": new_id("toolu_"), "name": r.tool, "input": r.args}
            if r.tool
            else {"type": "text", "text": r.text}
        )
        return {
            "id": new_id("msg_"),
            "type": "message",
            "role": "assistant",
            "model": r.model,
            "content": [block],
            "stop_reason": "tool_use" if r.tool else "end_turn",
            "stop_sequence": None,
            "usage": {"input_tokens": r.tokens_in, "output_tokens": r.tokens_out},
        }

    @classmethod
    def stream(cls, r):
        message = cls.whole(r)
        if r.tool:
            empty = {**message["content"][0], "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(r.args)}
        else:
            empty, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": r.text}
        opening = {
            **message,
            "content": [],
            "stop_reason": None,
            "usage": {"input_tokens": r.tokens_in, "output_tokens": 1},
        }
        return [
            {"type": "message_start", "message": opening},
            {"type": "content_block_start", "index": 0, "content_block": empty},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {
                "type": "message_delta",
                "usage": {"output_tokens": r.tokens_out},
                "delta": {"stop_reason": message["stop_reason"], "stop_sequence": None},
            },
            {"type": "message_stop"},
        ]


class Responses:
    @staticmethod
    def tools(body):
        offered = list(body.get("tools") or [])
        for item in body["input"]:  # tools may also be declared inside the input
            offered += item.get("tools", [])
        return [t.get("name", t.get("type")) for tool in offered for t in tool.get("tools", [tool])]

    @staticmethod
    def history(body):
        for item in body["input"]:
            if item.get("type", "").endswith("_call_output"):
                yield Entry("result", text_of(item["output"]), item["call_id"])
            elif item.get("role") in ("user", "assistant"):
                yield Entry(
                    "user" if item["role"] == "user" else "answer", text_of(item["content"])
                )

    @staticmethod
    def whole(r):
        if not r.tool:
            item = {
                "type": "message",
                "id": new_id("msg_"),
                "role": "assistant",
                "content": [{"type": "output_text", "text": r.text, "annotations": []}],
            }
        elif isinstance(r.args, str):
            item = {
                "type": "custom_tool_call",
                "id": new_id("ctc_"),
                "call_id": new_id("call_"),
                "name": r.tool,
                "input": r.args,
            }
        else:
            namespace, _, name = r.tool.rpartition(".")
            item = {
                "type": "function_call",
                "id": new_id("fc_"),
                "call_id": new_id("call_"),
                **({"namespace": namespace} if namespace else {}),
                "name": name,
                "arguments": json.dumps(r.args),
            }
        return {
            "id": new_id("resp_"),
            "object": "response",
            "created_at": int(time.time()),
            "model": r.model,
            "status": "completed",
            "output": [{**item, "status": "completed"}],
            "usage": {
                "input_tokens": r.tokens_in,
                "output_tokens": r.tokens_out,
                "total_tokens": r.tokens_in + r.tokens_out,
            },
        }

    @classmethod
    def stream(cls, r):
        response = cls.whole(r)
        return [
            {
                "type": "response.created",
                "response": {**response, "status": "in_progress", "output": [], "usage": None},
            },
            {"type": "response.output_item.done", "output_index": 0, "item": response["output"][0]},
            {"type": "response.completed", "response": response},
        ]


class Chat:
    @staticmethod
    def tools(body):
        return [tool["function"]["name"] for tool in body.get("tools", [])]

    @staticmethod
    def history(body):
        for message in body["messages"]:
            text = text_of(message.get("content"))
            if message["role"] == "tool":
                yield Entry("result", text, message["tool_call_id"])
            elif message["role"] == "user":
                yield Entry("user", text)
            elif message["role"] == "assistant" and not message.get("tool_calls"):
                yield Entry("answer", text)

    @staticmethod
    def whole(r):
        message = {"role": "assistant", "content": r.text}
        if r.tool:
            message["tool_calls"] = [
                {
                    "index": 0,
                    "id": new_id("call_"),
                    "type": "function",
                    "function": {"name": r.tool, "arguments": json.dumps(r.args)},
                }
            ]
        return {
            "id": new_id("chatcmpl-"),
            "object": "chat.completion",
            "model": r.model,
            "created": int(time.time()),
            "choices": [
                {
                    "index": 0,
                    "message": message,
                    "finish_reason": "tool_calls" if r.tool else "stop",
                }
            ],
            "usage": {
                "prompt_tokens": r.tokens_in,
                "completion_tokens": r.tokens_out,
                "total_tokens": r.tokens_in + r.tokens_out,
            },
        }

    @classmethod
    def stream(cls, r):
        chunk = {**cls.whole(r), "object": "chat.completion.chunk"}
        chunk["choices"][0]["delta"] = chunk["choices"][0].pop("message")
        return [chunk, "[DONE]"]


class Gemini:
    @staticmethod
    def tools(body):
        return [
            f["name"]
            for tool in body.get("tools", [])
            for f in tool.get("functionDeclarations", [])
        ]

    @staticmethod
    def history(body):
        for content in body["contents"]:
            parts = content["parts"]
            results = [p["functionResponse"] for p in parts if "functionResponse" in p]
            for result in results:
                yield Entry("result", json.dumps(result["response"]), result.get("id"))
            if content.get("role") == "user" and not results:
                yield Entry("user", text_of(parts))
            elif content.get("role") == "model" and all("functionCall" not in p for p in parts):
                yield Entry("answer", text_of(parts))

    @staticmethod
    def whole(r):
        part = (
            {"functionCall": {"id": new_id("call_"), "name": r.tool, "args": r.args}}
            if r.tool
            else {"text": r.text}
        )
        return {
            "candidates": [
                {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP", "index": 0}
            ],
            "usageMetadata": {
                "promptTokenCount": r.tokens_in,
                "candidatesTokenCount": r.tokens_out,
                "totalTokenCount": r.tokens_in + r.tokens_out,
            },
        }

    @classmethod
    def stream(cls, r):
        return [cls.whole(r)]


ROUTES = {
    "/messages": Anthropic,
    "/responses": Responses,
    "/chat/completions": Chat,
    ":generateContent": Gemini,
    ":streamGenerateContent": Gemini,
}
