"""`docverb worker`: run the GitHub App's jobs."""

import faulthandler
import os
import signal
import sys
import threading
import traceback
from argparse import Namespace

from bot.server import config, database, worker
from bot.server.repository_cache import RepositoryCache
from bot.server.shared_model import SharedModel


def _stop_at_eof(stop_event: threading.Event) -> None:
    os.read(sys.stdin.fileno(), 1)
    stop_event.set()


def run(arguments: Namespace) -> int:
    server_config, stop_event = config.load_config(), threading.Event()
    config.configure_logging()
    # A crash in native code would otherwise leave nothing in the log.
    faulthandler.enable()
    repository_cache, model = RepositoryCache(server_config.cache_bytes), SharedModel()
    database.prepare_database(server_config.database)
    for signal_number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(signal_number, lambda *_: stop_event.set())
    if arguments.until_eof:
        threading.Thread(target=_stop_at_eof, args=[stop_event], daemon=True).start()
    # An ordinary exit would wait for the threads of jobs that another worker is about to take over.
    try:
        worker.run_worker(server_config, repository_cache, model, stop_event)
    except Exception:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)
