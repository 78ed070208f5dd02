"""Stock GraphQL clients against the demo, served over TLS: clients.py BINARY NODE_PROJECT."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import requests
from common import Tailboard
from gql import Client, gql
from gql.transport.requests import RequestsHTTPTransport

JOB = "220kV母差保护更换"


def by_gql(url: str, token: str, certificate: Path, document: str) -> object:
    headers = {"Authorization": f"Bearer {token}"}
    transport = RequestsHTTPTransport(f"{url}/graphql", headers=headers, verify=str(certificate))
    request = gql(document)
    request.variable_values = {"text": JOB}
    # It checks the document against the schema that it fetches.
    return Client(transport=transport, fetch_schema_from_transport=True).execute(request)


def by_generated_client(url: str, token: str, certificate: Path, project: Path) -> object:
    env = os.environ | {"TAILBOARD_URL": url, "TAILBOARD_TOKEN": token, "NODE_EXTRA_CA_CERTS": str(certificate)}
    for command in ["npx graphql-codegen --errors-only", "npx tsc"]:
        subprocess.run(command.split(), cwd=project, env=env, check=True)
    return json.loads(subprocess.check_output(["node", "built/briefing.js", JOB], cwd=project, env=env))


def main(binary: str, project: Path) -> None:
    os.environ["NO_PROXY"] = os.environ["no_proxy"] = "127.0.0.1"
    with tempfile.TemporaryDirectory() as scratch:
        key, certificate = Path(scratch, "key.pem"), Path(scratch, "certificate.pem")
        make = "openssl req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
        subprocess.run([*make.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
        demo = Tailboard(binary, Path(scratch, "demo"))
        demo.run("demo", "--no-serve", "--no-models")
        with demo.serve("reader", "--tls-cert", certificate, "--tls-key", key) as server:
            fetched = by_gql(server.url, server.token, certificate, (project / "briefing.graphql").read_text("utf-8"))
            assert fetched == by_generated_client(server.url, server.token, certificate, project)
            assert isinstance(fetched, dict)
            briefing = fetched["brief"]
            assert briefing["grade"]["level"] == "II" and briefing["violations"] and briefing["causes"], briefing

            form = {"password": server.token}
            reply = requests.post(f"{server.url}/sign-in", form, verify=str(certificate), allow_redirects=False)
            assert "; Secure" in reply.headers["Set-Cookie"] and "Strict-Transport-Security" in reply.headers
    print("both clients fetched the same briefing over TLS")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
