"""`docverb serve`: run the GitHub App's HTTP server and one worker."""

from argparse import Namespace
from functools import partial

from bot.server import config, database, web
from bot.server.http_server import HttpServer
from bot.server.repository_cache import RepositoryCache
from bot.server.shared_model import SharedModel


def run(arguments: Namespace) -> int:
    secret, server_config = config.load_webhook_secret(), config.load_config()
    config.configure_logging()
    if not arguments.no_worker:
        # Fail fast on an invalid cache directory or device, instead of restarting the worker indefinitely.
        RepositoryCache(server_config.cache_bytes)
        SharedModel()
    database.prepare_database(server_config.database)
    create_app = partial(web.create_web_app, server_config, secret)
    HttpServer(create_app, arguments.bind, with_worker=not arguments.no_worker).run()
    return 0
