"""Runs the W3C's manifests of HTTP exchanges against a server: protocol_suite.py BINARY SUITE.

The suite's `http-rdf-update` is left out: its own manifest deprecates every test for those of `graph-store-protocol`.
"""

import json
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from http import HTTPStatus
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import quote, urlsplit
from urllib.request import url2pathname

from common import Server, Tailboard
from rdflib import RDF, RDFS, Graph, Namespace
from rdflib.compare import isomorphic
from rdflib.term import Node

MF = Namespace("http://www.w3.org/2001/sw/DataAccess/tests/test-manifest#")
HT = Namespace("http://www.w3.org/2011/http#")
CNT = Namespace("http://www.w3.org/2011/content#")
UT = Namespace("http://www.w3.org/2009/sparql/tests/test-update#")

MANIFESTS = [
    "protocol/manifest.ttl",
    "graph-store-protocol/manifest-direct.ttl",
    "graph-store-protocol/manifest-indirect.ttl",
]
ROUTES = {"/sparql/": "/sparql", "/gsp": "/graph-store"}

# The tests that must fail, and why.
EXCEPTIONS = {
    "put_get_default": "the default graph also holds the ontology and the records, which a PUT must not replace",
}


class UnexpectedError(Exception):
    """An answer that the test does not allow."""


@dataclass
class Answer:
    status: int
    headers: dict[str, str]
    body: bytes

    @property
    def media_type(self) -> str:
        return self.headers.get("content-type", "").partition(";")[0]


def send(server: Server, method: str, path: str, headers: dict[str, str], body: bytes | None) -> Answer:
    connection = HTTPConnection(urlsplit(server.url).netloc, timeout=60)
    connection.request(method, path, body, headers | {"Authorization": f"Bearer {server.token}"})
    response = connection.getresponse()
    answer = Answer(response.status, {name.lower(): value for name, value in response.getheaders()}, response.read())
    connection.close()
    return answer


def require(holds: bool, problem: str) -> None:
    if not holds:
        raise UnexpectedError(problem)


def allows(expected: str, status: int) -> bool:
    """`expected` is a name such as `NoContent`, or a class such as `StatusCode2xx`."""
    return expected in (HTTPStatus(status).phrase.replace(" ", ""), f"StatusCode{status // 100}xx")


@dataclass
class Manifest:
    graph: Graph

    def text(self, node: Node | None, name: Node) -> str | None:
        value = None if node is None else self.graph.value(node, name)
        return None if value is None else str(value)

    def items(self, node: Node | None, name: Node) -> Iterator[Node]:
        first = self.graph.value(node, name)
        return iter([]) if first is None else self.graph.items(first)

    def headers(self, message: Node | None) -> dict[str, str]:
        fields = self.items(message, HT.headers)
        return {str(self.text(it, HT.fieldName)).lower(): str(self.text(it, HT.fieldValue)) for it in fields}

    def body(self, message: Node | None) -> bytes | None:
        content = self.graph.value(message, HT.body)
        text = self.text(content, CNT.chars)
        return None if text is None else text.encode(self.text(content, CNT.characterEncoding) or "utf-8")

    def tests(self) -> list[Node]:
        """By their types, since a list of entries may miss one."""
        kinds = [MF.ProtocolTest, MF.GraphStoreProtocolTest]
        return sorted((test for kind in kinds for test in self.graph.subjects(RDF.type, kind)), key=str)

    def check(self, expected: Node | None, answer: Answer) -> None:
        statuses = [str(status).rpartition("#")[2] for status in self.graph.objects(expected, MF.expectedStatus)]
        require(any(allows(it, answer.status) for it in statuses), f"{answer.status} {answer.body[:200]!r}")
        for name, value in self.headers(expected).items():
            require(answer.headers.get(name) == value, f"{name} is {answer.headers.get(name)}")
        form = self.text(expected, MF.expectedFormat)
        if form in ("boolean", "tabular"):
            require(answer.media_type == "application/sparql-results+json", f"the type is {answer.media_type}")
            require(("boolean" if form == "boolean" else "results") in json.loads(answer.body), f"it is not {form}")
        if (boolean := self.text(expected, MF.expectedBoolean)) is not None:
            require(json.loads(answer.body)["boolean"] == (boolean == "true"), f"the answer is not {boolean}")
        if form == "RDF":
            Graph().parse(data=answer.body, format=answer.media_type)
        if (body := self.body(expected)) is not None:
            found = Graph().parse(data=answer.body, format=answer.media_type)
            wanted = Graph().parse(data=body, format="turtle")
            require(len(found) == len(wanted) and isomorphic(found, wanted), f"{len(found)} triples, not the graph")

    def run(self, server: Server, test: Node) -> None:
        server.request("/sparql", "DROP ALL", "application/sparql-update")
        for data in self.graph.objects(test, UT.graphData):
            file = Path(url2pathname(urlsplit(str(self.text(data, UT.graph))).path))
            path = f"/graph-store?graph={quote(str(self.text(data, RDFS.label)), safe='')}"
            loaded = send(server, "PUT", path, {"Content-Type": "application/n-triples"}, file.read_bytes())
            require(loaded.status == HTTPStatus.CREATED, f"{file.name} was not loaded")
        variables: dict[str, str] = {}
        requests = list(self.items(self.graph.value(test, MF.action), HT.requests))
        require(bool(requests), "it has no request")
        for request in requests:
            path = str(self.text(request, HT.absolutePath))
            path = next(ours + path.removeprefix(theirs) for theirs, ours in ROUTES.items() if path.startswith(theirs))
            for variable, value in variables.items():
                path = path.replace(variable, value)
            method = str(self.text(request, HT.methodName))
            answer = send(server, method, path, self.headers(request), self.body(request))
            expected = self.graph.value(request, HT.resp)
            self.check(expected, answer)
            if (name := self.text(expected, MF.expectedLocation)) is not None:
                require("location" in answer.headers, "there is no Location")
                variables[name] = answer.headers["location"]


def outcomes(server: Server, manifest: Manifest) -> Iterator[tuple[str, str | None]]:
    """Each test's name, with its problem if it fails."""
    for test in manifest.tests():
        name = str(test).rpartition("#")[2]
        try:
            manifest.run(server, test)
        except UnexpectedError as problem:
            yield name, str(problem)
        else:
            yield name, None


def main() -> None:
    binary, suite = sys.argv[1], Path(sys.argv[2])
    problems: dict[str, str] = {}
    with tempfile.TemporaryDirectory() as folder:
        tailboard = Tailboard(binary, Path(folder) / "workspace")
        tailboard.run("init")
        with tailboard.serve() as server:
            for file in MANIFESTS:
                found = dict(outcomes(server, Manifest(Graph().parse(suite / file))))
                require(bool(found), f"{file} has no test")
                problems |= {name: problem for name, problem in found.items() if problem}
                print(f"{file}: {sum(problem is None for problem in found.values())} of {len(found)} pass")
    for name, problem in problems.items():
        print(f"{name}: {problem}; {EXCEPTIONS.get(name, 'THIS IS NO KNOWN EXCEPTION')}")
    if problems.keys() != EXCEPTIONS.keys():
        sys.exit(f"failing and excepted tests differ in {sorted(problems.keys() ^ EXCEPTIONS.keys())}")


if __name__ == "__main__":
    main()
