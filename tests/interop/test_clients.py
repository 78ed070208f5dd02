"""Stock clients, as their own manuals use them, with Chinese literals."""

import json
import subprocess
from pathlib import Path

import pytest
import SPARQLWrapper
from common import Server, Tailboard
from conftest import table
from rdflib import Dataset, Graph, Literal, URIRef
from rdflib.graph import DATASET_DEFAULT_GRAPH_ID
from rdflib.plugins.stores.sparqlstore import SPARQLUpdateStore

SUBJECT, NOTE = URIRef("urn:test:主变"), URIRef("urn:test:备注")
TEXT = '1号主变“已复查”\n"合格" \\ 𠮷'


@pytest.mark.parametrize("method", [SPARQLWrapper.GET, SPARQLWrapper.POST])
def test_sparqlwrapper(server: Server, method: str) -> None:
    client = SPARQLWrapper.SPARQLWrapper(f"{server.url}/sparql")
    client.setCredentials("anyone", server.token)

    def send(query: str, result_format: str, how: str = method) -> object:
        client.setQuery(query)
        client.setMethod(how)
        client.setReturnFormat(result_format)
        return client.queryAndConvert()

    triple = f"{SUBJECT.n3()} {NOTE.n3()} {Literal(TEXT).n3()}"
    select = f"SELECT ?note WHERE {{ {SUBJECT.n3()} {NOTE.n3()} ?note }}"
    send(f"INSERT DATA {{ {triple} }}", SPARQLWrapper.JSON, SPARQLWrapper.POST)
    assert table(send(select, SPARQLWrapper.JSON)) == [(TEXT,)]
    assert "已复查" in send(select, SPARQLWrapper.XML).toxml()
    assert "已复查" in send(select, SPARQLWrapper.CSV).decode()
    for result_format in [SPARQLWrapper.XML, SPARQLWrapper.JSONLD]:
        assert list(send(f"DESCRIBE {SUBJECT.n3()}", result_format)) == [(SUBJECT, NOTE, Literal(TEXT))]
    send(f"DELETE DATA {{ {triple} }}", SPARQLWrapper.JSON, SPARQLWrapper.POST)
    assert send(f"ASK {{ {triple} }}", SPARQLWrapper.JSON)["boolean"] is False


@pytest.mark.parametrize("name", [URIRef("urn:test:图"), DATASET_DEFAULT_GRAPH_ID])
def test_rdflib(server: Server, demo: Tailboard, name: URIRef) -> None:
    store = SPARQLUpdateStore(f"{server.url}/sparql", f"{server.url}/sparql", auth=("anyone", server.token))
    graph, before = Graph(store, identifier=name), demo.run("stats").result["triples"]
    graph.add((SUBJECT, NOTE, Literal(TEXT, lang="zh")))
    graph.add((SUBJECT, NOTE, Literal(7)))
    assert set(graph.objects(SUBJECT, NOTE)) == {Literal(TEXT, lang="zh"), Literal(7)}
    assert [row.n.value for row in graph.query("SELECT (COUNT(*) AS ?n) { ?s <urn:test:备注> ?o }")] == [2]
    assert len(graph) == (before + 2 if name == DATASET_DEFAULT_GRAPH_ID else 2)
    assert demo.run("stats").result["triples"] == before + 2
    assert name in [other.identifier for other in Dataset(store).graphs()]
    graph.remove((SUBJECT, None, None))
    assert demo.run("stats").result["triples"] == before


def test_curl(server: Server, demo: Tailboard, tmp_path: Path) -> None:
    def curl(path: str, *options: str) -> str:
        command = ["curl", "--silent", "--fail-with-body", "--noproxy", "*", "-u", f":{server.token}"]
        return subprocess.run([*command, server.url + path, *options], capture_output=True, check=True).stdout.decode()

    notes = tmp_path / "notes.ttl"
    notes.write_text("<urn:test:线路> <urn:test:备注> '已巡视' .", encoding="utf-8")
    curl("/graph-store?graph=urn:notes", "-T", str(notes), "-H", "Content-Type: text/turtle")
    # The command line writes beside the server, which sees it at once.
    demo.run("query", "INSERT DATA { GRAPH <urn:notes> { <urn:test:线路> <urn:test:备注> '待消缺' } }")
    query = "query=SELECT ?o { <urn:test:线路> ?p ?o } ORDER BY ?o"
    assert curl("/sparql", "-H", "Accept: text/csv", "--data-urlencode", query).split() == ["o", "已巡视", "待消缺"]
    curl("/sparql", "--data-urlencode", "update=DROP GRAPH <urn:notes>")
    assert table(json.loads(curl("/sparql", "--get", "--data-urlencode", query))) == []
    jobs = curl("/cypher", "--json", '{"query": "MATCH (j:作业) RETURN count(j)"}')
    assert table(json.loads(jobs)) == [(demo.run("stats").result["jobs"],)]
