"""`docverb app create`: register the GitHub App."""

import logging
import shlex
import threading
import webbrowser
from argparse import Namespace

from werkzeug.serving import make_server

from bot.progress import log_message
from bot.reporters.sanitization import sanitize_log_line
from bot.server import manifest
from engine.errors import InputError

# GitHub's manifest flow expires after an hour.
_REGISTRATION_TIMEOUT_SECONDS = 3600


def run(arguments: Namespace) -> int:
    output_directory, completed_event = arguments.out.absolute(), threading.Event()
    manifest.prepare_output_directory(output_directory)
    name = arguments.name or "-".join(filter(None, ["docverb", arguments.org]))
    registration = manifest.Registration(name, arguments.webhook_url, arguments.org, output_directory)
    # The request log would contain the one-time code that is exchanged for the private key.
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server = make_server("127.0.0.1", 0, registration.create_web_app(completed_event.set), threaded=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    url = f"http://127.0.0.1:{server.port}/?state={registration.state}"
    log_message(f"Open {url} in a browser on this machine.")
    if not arguments.no_browser:
        webbrowser.open(url)
    if not completed_event.wait(_REGISTRATION_TIMEOUT_SECONDS):
        raise InputError("the registration was not finished within an hour")
    print(sanitize_log_line(f"Registered {registration.created_app['name']}. To start it:"))
    print(f"  set -a; . {shlex.quote(str(output_directory / manifest.SETTINGS_FILE))}; set +a; docverb serve")
    print(sanitize_log_line(f"Then install it at {registration.created_app['html_url']}/installations/new"))
    return 0
