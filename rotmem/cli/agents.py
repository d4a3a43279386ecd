"""Serving agents."""

import os

from rotmem.cli.common import Place, command


@command
def mcp(place: Place) -> None:
    """Serve an agent over MCP, on standard input and output.

    Its tools are recall, solve, feedback and remember. With ROTMEM_KEY set, it has only that
    key's rights.
    """
    from rotmem.agents import server
    from rotmem.client import Client

    def connect() -> Client:
        with place.client() as usual:
            return Client(usual.url, os.environ.get("ROTMEM_KEY", usual.key), usual.namespace)

    server(connect).run()
