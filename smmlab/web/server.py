"""Listening on loopback, until Ctrl-C."""

import logging
import os
import socket
from collections.abc import Callable

from waitress.server import create_server

from smmlab.core.errors import UsageError
from smmlab.core.places import Lab
from smmlab.web.app import create_app
from smmlab.web.guard import MAX_REQUEST_BYTES
from smmlab.web.pages import runs, trends
from smmlab.web.site import Site

_LOOPBACK = "127.0.0.1"


def serve(lab: Lab, port: int, announce: Callable[[str], None]) -> None:
    """`announce` gets the page's address, once it can be opened."""
    try:
        listener = socket.create_server((_LOOPBACK, port))
    except OSError as error:
        cause = os.strerror(error.errno or 0)
        raise UsageError(f"cannot listen on port {port}: {cause}. Give another --port") from None
    site = Site(lab)
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # it warns of each short wait
    server = create_server(
        create_app(site),
        sockets=[listener],
        url_prefix=site.prefix,
        max_request_body_size=MAX_REQUEST_BYTES,
        max_request_header_size=64 << 10,
        threads=8,
        ident="smmlab",
    )
    announce(f"http://{_LOOPBACK}:{listener.getsockname()[1]}{site.prefix}/?token={site.token}")
    # These read the whole history, so they get a head start.
    runs.listing(site, wait=0)
    trends.history(site, wait=0)
    server.run()
