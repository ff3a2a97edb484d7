"""A running review server, and a browser to work it with."""

import json
import re
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

PROGRAM = Path(sys.executable).with_name("docanalysis")


class Server:
    def __init__(self, address):
        self.address = address

    def send(self, path, body=None, **headers):
        """The status and the bytes of the answer."""
        request = Request(
            self.address + path,
            body and json.dumps(body).encode(),
            {"Content-Type": "application/json"}
            | {k.replace("_", "-"): v for k, v in headers.items()},
            method="PUT" if body else "GET",
        )
        try:
            with build_opener(ProxyHandler({})).open(request) as answer:
                return answer.status, answer.read()
        except HTTPError as error:
            return error.code, error.read()

    def get(self, path):
        status, data = self.send(path)
        assert status == 200, data
        return json.loads(data)

    def items(self, words):
        """Those of the first page that has the words."""
        return self.get(f"api/pages/{self.get(f'api/search?q={words}')[0]['id']}")["items"]

    def put(self, item, value, field=None, **headers):
        node = item["region"] if field == "kind" else item
        change = {"field": field or item["field"], "value": value, "box": node["box"]}
        return self.send(f"api/pages/{item['page']}/{node['node']}", change, **headers)[0]


@contextmanager
def serving(database):
    command = [PROGRAM, "review", "--db", database, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, encoding="utf-8") as process:
        try:
            yield Server(re.search(r"http://127\.0\.0\.1:\d+/", process.stderr.readline())[0])
        finally:
            process.send_signal(signal.SIGINT)
            assert "Traceback" not in (said := process.stderr.read()), said
