import http.client
import json
import os
import socket
import subprocess
import sys
import time

from support import expect


def ask(method, path, body, status, wanted=None):
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=5)
    connection.request(method, path, body, {"Content-Type": "application/json"})
    response = connection.getresponse()
    expect(f"{method} {path} {body}", response.status, status)
    if wanted is not None:
        expect(f"{method} {path}", json.load(response), wanted)
    connection.close()


with socket.socket() as probe:
    probe.bind(("127.0.0.1", 0))
    port = probe.getsockname()[1]
server = subprocess.Popen(["node", "server.mjs"], env={**os.environ, "PORT": str(port)}, stdout=subprocess.DEVNULL)
try:
    deadline = time.monotonic() + 10
    while True:
        try:
            ask("GET", "/notes", None, 200, [])
            break
        except ConnectionRefusedError:
            if server.poll() is not None or time.monotonic() > deadline:
                sys.exit("The server did not start.")
            time.sleep(0.05)
    a, b, c = ({"id": n, "text": text} for n, text in enumerate("abc", 1))
    ask("POST", "/notes", '{"text":"a"}', 201, a)
    ask("POST", "/notes", '{"text":"b"}', 201, b)
    for bad in ["{", "{}", '{"text":""}', '{"text":4}']:
        ask("POST", "/notes", bad, 400)
    ask("GET", "/notes/2", None, 200, b)
    ask("DELETE", "/notes/1", None, 204)
    for method, path in [("GET", "/notes/1"), ("DELETE", "/notes/1"), ("GET", "/other")]:
        ask(method, path, None, 404)
    ask("POST", "/notes", '{"text":"c"}', 201, c)
    ask("GET", "/notes", None, 200, [b, c])
finally:
    server.kill()
