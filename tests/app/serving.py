"""Running the desk as users do, and calling it as its page does."""

import json
import subprocess
import sys
from contextlib import contextmanager
from urllib.request import Request, urlopen


@contextmanager
def serving(study, *options, reader="ann", stop=None):
    """Run the desk and yield its address. End it by a signal, or else kill it without warning."""
    command = [sys.executable, "-m", "arrayscore", "tissue", "review", study, "--no-browser"]
    command += ["--reader", reader, *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield next(line for line in server.stdout if line.startswith("http")).strip()
        finally:
            if stop:
                server.send_signal(stop)
                server.communicate()
            else:
                server.kill()


def call(address, path, body=None):
    content = json.dumps(body).encode() if body is not None else None
    with urlopen(Request(address + path, content, {"Content-Type": "application/json"})) as answer:
        return json.load(answer)


def give(address, spot_id, **values):
    seen = call(address, f"spots/{spot_id}")["state"]
    return call(address, f"spots/{spot_id}/values", {"seen": seen, "values": values})
