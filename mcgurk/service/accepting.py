"""Shares a socket's connections evenly among workers. The kernel would favour one of them."""

import asyncio
import socket
import ssl
from collections.abc import Callable
from contextlib import suppress

from mcgurk.service.workers import Slots

HEAD_START = 0.02  # seconds, that a worker gives to an emptier one
RETRY_SECONDS = 0.1


async def accept_fairly(
    listener: socket.socket,
    slots: Slots,
    new_protocol: Callable[[], asyncio.Protocol],
    tls: ssl.SSLContext | None,
) -> None:
    loop, waiting = asyncio.get_running_loop(), asyncio.Event()

    async def greet(connection: socket.socket) -> None:
        with suppress(OSError):  # such as a failed TLS handshake
            await loop.connect_accepted_socket(new_protocol, connection, ssl=tls)

    listener.setblocking(False)
    async with asyncio.TaskGroup() as greetings:
        while True:
            waiting.clear()
            loop.add_reader(listener, waiting.set)
            try:
                await waiting.wait()
            finally:
                loop.remove_reader(listener)
            await asyncio.sleep(HEAD_START if slots.excess else 0)
            try:
                greetings.create_task(greet(listener.accept()[0]))
            except BlockingIOError:
                continue  # another worker took it
            except OSError:  # out of file descriptors, or the client has left
                await asyncio.sleep(RETRY_SECONDS)
