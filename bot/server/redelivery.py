"""Request the redelivery of failed webhook deliveries, which GitHub does not retry automatically."""

import logging
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from functools import partial
from http import HTTPStatus
from typing import Any

from github import Github
from requests.utils import parse_header_links

from bot.forges.errors import RequestError
from bot.forges.github.transport import send_request
from bot.forges.retry import retry_read
from bot.server.identity import Identity

_REDELIVERY_WINDOW = timedelta(days=3)
# Consecutive scans overlap, to allow for clock skew and for deliveries that are listed only on completion.
_SCAN_OVERLAP = timedelta(minutes=2)
_MAX_PAGES = 500
# A redelivery of the same payload would get the same status.
_PERMANENT_FAILURE_STATUSES = (HTTPStatus.BAD_REQUEST, HTTPStatus.REQUEST_ENTITY_TOO_LARGE)

logger = logging.getLogger("docverb")


def _list_deliveries(github: Github, since: datetime) -> Iterator[Any]:
    """Yield the deliveries after `since`, newest first."""
    url = "/app/hook/deliveries?per_page=100"
    for _ in range(_MAX_PAGES):
        headers, page = retry_read(partial(send_request, github.requester, "GET", url))
        for delivery in page:
            if datetime.fromisoformat(delivery["delivered_at"]) < since:
                return
            yield delivery
        links = {link.get("rel"): link["url"] for link in parse_header_links(headers.get("link", ""))}
        if not (url := links.get("next", "")):
            return


class Redelivery:
    def __init__(self, identity: Identity) -> None:
        self._identity = identity
        self._since = datetime.now(UTC) - _REDELIVERY_WINDOW

    def redeliver_missed(self) -> None:
        """Scan the deliveries since the previous call. A failed redelivery is a new delivery, so it is retried."""
        now = datetime.now(UTC)
        with self._identity.create_app_client() as github:
            settled_guids: set[str] = set()
            latest_id_by_guid: dict[str, int] = {}
            for delivery in _list_deliveries(github, self._since):
                latest_id_by_guid.setdefault(delivery["guid"], delivery["id"])
                if delivery["status_code"] // 100 == 2 or delivery["status_code"] in _PERMANENT_FAILURE_STATUSES:
                    settled_guids.add(delivery["guid"])
            missed_ids = [delivery_id for guid, delivery_id in latest_id_by_guid.items() if guid not in settled_guids]
            if missed_ids:
                logger.info("Requesting the redelivery of %d missed deliveries.", len(missed_ids))
            for delivery_id in reversed(missed_ids):
                try:
                    send_request(github.requester, "POST", f"/app/hook/deliveries/{delivery_id}/attempts")
                except RequestError as error:
                    # A delivery that has just expired must not block the others.
                    if error.status not in (400, 404, 422):
                        raise
        self._since = now - _SCAN_OVERLAP
