import asyncio

from rotmem.inference.connection import Connection


def test_a_connection_that_closes_before_any_reply_is_tried_again():
    accepted = []

    async def serve(reader, writer):
        assert (await reader.readuntil(b"{}")).startswith(b"POST /v1beta/openai/completions?v=2 ")
        if accepted:
            writer.write(b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok")
        accepted.append(writer)
        writer.close()

    async def ask():
        async with await asyncio.start_server(serve, "127.0.0.1", 0) as server:
            port = server.sockets[0].getsockname()[1]
            connection = Connection(
                f"http://127.0.0.1:{port}/v1beta/openai/?v=2", "", 30, "start it"
            )
            async with connection.open("/v1/completions", {}) as reply:
                body = await connection.read(reply)
            await connection.close()
        return body

    assert asyncio.run(ask()) == b"ok" and len(accepted) == 2
