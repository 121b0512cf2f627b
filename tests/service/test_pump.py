import asyncio
from copy import copy

import pytest
from starlette.websockets import WebSocketDisconnect

from mcgurk.service.inbox import CAPACITY
from mcgurk.service.pump import Pump

MESSAGE_BYTES = 2**18
MESSAGES = 4 * CAPACITY // MESSAGE_BYTES


class Client:
    """Sends as fast as it is read, and reads only when told to."""

    def __init__(self):
        self.sent, self.received = 0, []
        self.reading, self.blocked, self.gone = asyncio.Event(), asyncio.Event(), asyncio.Event()

    async def receive(self):
        if self.sent == MESSAGES:
            await self.gone.wait()
            raise WebSocketDisconnect
        self.sent += 1
        return bytes([self.sent]) * MESSAGE_BYTES

    async def send(self, replies):
        self.blocked.set()
        await self.reading.wait()
        self.received += replies
        if len(self.received) == MESSAGES:
            self.gone.set()


class Echo:
    finished = paused = False

    def capture_time(self, message):
        return message[0]

    def handle(self, message, pace):
        return [message[0]]


def test_a_slow_reader_holds_back_its_own_sending_and_loses_nothing(server):
    async def scenario():
        client = Client()
        engine = copy(server.engine)
        engine.closing = asyncio.Event()  # the server's own belongs to another loop
        pump = asyncio.create_task(Pump(engine, client, Echo()).run())
        await client.blocked.wait()
        await asyncio.sleep(0.05)
        assert client.sent <= CAPACITY // MESSAGE_BYTES + 2
        client.reading.set()
        with pytest.raises(WebSocketDisconnect):
            await pump
        assert client.received == list(range(1, MESSAGES + 1))

    asyncio.run(scenario())
