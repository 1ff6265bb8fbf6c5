"""The app in a thread of the test's own process, which starts far sooner than the command."""

import socket
import threading
import time
from contextlib import closing, contextmanager

import uvicorn

from arrayscore.app.addresses import App, Rights
from arrayscore.app.site import make_site
from arrayscore.tissue.study.log import Sitting

LAPTOP = {"width": 1366, "height": 650}


class RunningApp:
    def __init__(self, app, port):
        self.app = app
        self.port = port
        self.home = self.url(app.home_token)

    def url(self, token):
        return f"http://127.0.0.1:{self.port}/{token}/"

    def open(self, folder, rights=Rights.OWNER, reader="ann", **options):
        """Return an address at a study, as a URL that ends in a slash."""
        sitting = Sitting(reader, blind=rights == Rights.BLIND)
        return self.url(self.app.open(folder, sitting, rights, **options).token)


@contextmanager
def running_app():
    def stop():
        server.should_exit = True

    app = App(stop)
    config = uvicorn.Config(make_site(app), log_config=None, log_level="error", lifespan="off")
    server = uvicorn.Server(config)
    with socket.create_server(("127.0.0.1", 0)) as listener, closing(app.studies):
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield RunningApp(app, listener.getsockname()[1])
        finally:
            stop()
            thread.join()


def delay_answers(page, milliseconds=150):
    """Let every answer to the page's scripts come late, as over a slow tunnel."""
    page.add_init_script(
        f"""const fetchAtOnce = window.fetch;
        window.fetch = async (...request) => {{
            const answer = await fetchAtOnce(...request);
            await new Promise((resolve) => setTimeout(resolve, {milliseconds}));
            return answer;
        }};"""
    )


def wait_until(condition, seconds=120):
    """Wait for a background thread. No test is about speed, so the limit is generous."""
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)
