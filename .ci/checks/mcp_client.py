"""The official MCP client against the demo, on both transports: mcp_client.py BINARY [--show]."""

import asyncio
import json
import os
import sys
import tempfile
from pathlib import Path
from typing import Any

import httpx2
from common import Server, Tailboard
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

JOB = "220kV母差保护更换"
REPORT = "一、事故经过\n检修人员登杆后触电坠落。\n二、直接原因\n作业人员未验电即开始工作，且未系安全带。"
CODE = "试验规程\n第一条 装设接地线前应先验电，验明确无电压后方可装设。\n第二条 高处作业人员应正确使用安全带。\n"
# Each call, and the status that it must have.
CALLS: list[tuple[str, dict[str, Any], str]] = [
    ("brief", {"text": JOB}, "answered"),
    ("grade", {"text": JOB}, "answered"),
    ("grade", {"text": "处理一下那个东西"}, "abstained"),
    ("check", {"text": "工作任务：10kV线路停电登杆更换避雷器\n安全措施：验电，装设接地线"}, "answered"),
    ("ask", {"text": "2026年哪个局违章最多"}, "answered"),
    ("ask", {"question": "commonest-causes"}, "answered"),
    ("ask", {"question": "risk-level"}, "abstained"),
    ("ask", {"question": "risk-level", "parameters": {"job": "处理一下那个东西"}}, "abstained"),
    ("ask", {"text": "明天会下雨吗"}, "abstained"),
    ("analyze", {"text": REPORT, "no_models": True}, "answered"),
    ("clauses", {"text": "装设接地线前要验电吗"}, "answered"),
    ("query", {"text": "SELECT ?b (COUNT(*) AS ?n) { ?r tb:bureau ?b } GROUP BY ?b ORDER BY ?b"}, "answered"),
    ("search", {"text": "触电", "kind": "accident"}, "answered"),
]
# What a small model's context can spare for one answer.
MOST_CHARACTERS = 5000


async def call(client: Client, tool: str, arguments: dict[str, Any], status: str) -> Any:
    """The client itself checks the answer against the tool's output schema."""
    result = (await client.call_tool(tool, arguments)).model_dump()
    text, answer = result["content"][0]["text"], result["structured_content"]
    assert not result["is_error"] and json.loads(text) == answer, (tool, text)
    assert answer["status"] == status and len(text) <= MOST_CHARACTERS, (tool, len(text), text)
    return answer


async def use(client: Client) -> list[Any]:
    """Every tool's answers, then every resource's text."""
    async with client:
        tools = (await client.list_tools()).tools
        assert {tool.name for tool in tools} == {"record", *(name for name, _, _ in CALLS)}
        assert all(tool.output_schema and tool.annotations and tool.annotations.read_only_hint for tool in tools)
        answers = [await call(client, *one) for one in CALLS]
        answers.append(await call(client, "record", {"iri": answers[-1]["records"][0]["source"]}, "answered"))
        assert answers[0]["level"] == "II" and answers[0]["violations"]["commonest"] and answers[-1]["causes"]

        asked = await call(client, "ask", {"question": "briefing", "parameters": {"job": JOB}}, "answered")
        assert len(asked["quoted_rows"]) == asked["total_rows"] or any("brief" in note for note in asked["notes"])

        restricted = "SELECT * { GRAPH ?g { ?s ?p ?o } FILTER (CONTAINS(STR(?g), 'restricted')) }"
        await call(client, "query", {"text": restricted}, "no_records")
        assert (await client.call_tool("query", {"text": "DROP ALL"})).is_error

        listed = (await client.list_resources()).resources
        texts = [(await client.read_resource(str(one.uri))).model_dump()["contents"][0]["text"] for one in listed]
        assert "tb:Violation" in texts[0] and "risk-level(job)" in texts[1]
        return answers + texts


async def use_both_transports(demo: Tailboard, server: Server) -> list[Any]:
    arguments = ["-w", str(demo.workspace), "mcp", "--console", server.url]
    process = StdioServerParameters(command=demo.binary, args=arguments, env=dict(os.environ))
    runs = []
    async with httpx2.AsyncClient(
        headers={"Authorization": f"Bearer {server.token}"}, timeout=120, trust_env=False
    ) as http:
        # Today's protocol, and the earlier one with its handshake.
        for mode in ("auto", "legacy"):
            runs.append(await use(Client(process, mode=mode)))
            runs.append(await use(Client(streamable_http_client(f"{server.url}/mcp", http_client=http), mode=mode)))
    assert all(run == runs[0] for run in runs)
    return runs[0]


def main(binary: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        demo, code = Tailboard(binary, Path(scratch, "演示")), Path(scratch, "试验规程.txt")
        demo.run("demo", "--no-serve", "--no-models")
        code.write_text(CODE, "utf-8")
        demo.run("import", "regulations", code)
        with demo.serve("admin") as server:
            for answer in asyncio.run(use_both_transports(demo, server)):
                if isinstance(answer, dict):
                    server.request(answer["link"].removeprefix(server.url))
                    answer = json.dumps(answer, ensure_ascii=False, separators=(",", ":"))
                if "--show" in sys.argv:
                    print(f"{len(answer)} characters: {answer}\n")
    print("every tool gave the same answers on both transports")


if __name__ == "__main__":
    main(sys.argv[1])
