"""A session with an OPC UA server, for use from an ordinary thread."""

import asyncio
import re
from collections.abc import Callable, Coroutine, Iterable, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any, TypeVar
from urllib.parse import unquote

from asyncua import ua
from asyncua.sync import ThreadLoop
from asyncua.ua.attribute_ids import AttributeIds
from asyncua.ua.object_ids import ObjectIds
from asyncua.ua.uaerrors import UaError

from tuyere.ingest.sources.opcua.security import SecureClient, to_source_error
from tuyere.ingest.sources.opcua.values import good_value, is_good
from tuyere.ingest.sources.source import SourceError
from tuyere.plant.sources import OpcUaSettings

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

# Not every server states its limits, and this many are answered well within a timeout.
_BATCH_SIZE = 100
_LIMITS = "MaxMonitoredItemsPerCall", "MaxNodesPerRead", "MaxNodesPerBrowse", "MaxNodesPerTranslateBrowsePathsToNodeIds"
_DISCONNECT_TIMEOUT_S = 1


def standard_node(name: str) -> ua.NodeId:
    return ua.NodeId(getattr(ObjectIds, name))


class OpcUaSession:
    """Connects when it is made, and never reconnects. Every failure is a SourceError.

    `skew` is how far the server's clock is ahead of ours.
    """

    def __init__(self, settings: OpcUaSettings, password: str) -> None:
        self.settings = settings
        self.skew = timedelta()
        self._namespaces: list[str] = []
        self._batch_size = 1
        self._client = SecureClient(settings, password)
        self.services = self._client.uaclient
        self._loop = ThreadLoop(timeout=None)
        self._loop.daemon = True
        self._loop.start()
        try:
            self.call(self._client.open())
            limits = self.read([standard_node(f"Server_ServerCapabilities_OperationLimits_{name}") for name in _LIMITS])
            self._batch_size = min(_BATCH_SIZE, *(good_value(limit) or _BATCH_SIZE for limit in limits))
            self.refresh()
        except BaseException:
            self.close()
            raise

    def call(self, request: Coroutine[Any, Any, _Result]) -> _Result:
        try:
            return self._loop.post(request)
        # What is not OPC UA at all, such as a web server on that port, fails to parse with a ValueError.
        except (OSError, ValueError, UaError) as error:
            raise to_source_error(error, self.settings.url) from None

    def batched(
        self, request: Callable[[list[_Item]], Coroutine[Any, Any, list[_Result]]], items: Sequence[_Item]
    ) -> list[_Result]:
        """Return a result for each item, using as many calls as the server's limits require."""
        batches = (list(items[first : first + self._batch_size]) for first in range(0, len(items), self._batch_size))
        return [result for batch in batches for result in self.call(request(batch))]

    def read(self, nodes: Iterable[ua.NodeId], attribute: int = AttributeIds.Value) -> list[ua.DataValue]:
        return self.batched(
            lambda batch: self.services.read(ua.ReadParameters(NodesToRead=batch)),
            [ua.ReadValueId(node, attribute) for node in nodes],
        )

    def refresh(self) -> None:
        """Read the server's namespaces and its clock, both of which can change."""
        namespaces, clock = self.read(map(standard_node, ["Server_NamespaceArray", "Server_ServerStatus_CurrentTime"]))
        self._namespaces = good_value(namespaces) or []
        if isinstance(time := good_value(clock), datetime):
            self.skew = time - datetime.now(UTC)

    def find(self, names: Iterable[str]) -> tuple[dict[str, ua.NodeId], dict[str, str]]:
        """Return, by name, the variables that the server has, and a note on each of the others."""
        nodes = {}
        notes = {}
        for name in names:
            try:
                nodes[name] = self._parse_node_id(name)
            except SourceError as error:
                notes[name] = str(error)
        # Only a variable has this attribute, and unlike its value it needs no trip to the device.
        for name, rank in zip(list(nodes), self.read(nodes.values(), AttributeIds.ValueRank), strict=True):
            if rank.StatusCode and not is_good(rank.StatusCode):
                del nodes[name]
                notes[name] = f"{name} is not a variable on the server ({rank.StatusCode.name}); check the node id"
        return nodes, notes

    def name(self, node: ua.NodeId) -> str:
        """Return the node id in the form that survives a change of namespace indexes."""
        uri = self._namespaces[node.NamespaceIndex].replace("%", "%25").replace(";", "%3B")
        return f"nsu={uri};{ua.NodeId(node.Identifier, ua.Int16(0)).to_string()}"

    def _parse_node_id(self, name: str) -> ua.NodeId:
        text = name
        if by_uri := re.fullmatch("nsu=([^;]*);(.*)", name):
            if (uri := unquote(by_uri[1])) not in self._namespaces:
                raise SourceError(f"{name} is in a namespace that the server lacks; check the URI")
            text = f"ns={self._namespaces.index(uri)};{by_uri[2]}"
        try:
            node = ua.NodeId.from_string(text)
            node.to_binary()  # A number out of range would otherwise fail the request for all the others.
        except Exception:
            raise SourceError(f"{name} is not a node id; write it as nsu=URI;s=Name or ns=2;i=1001") from None
        return node

    def close(self) -> None:
        with suppress(TimeoutError):
            self._loop.post(asyncio.wait_for(self._client.disconnect(), _DISCONNECT_TIMEOUT_S))
        assert self._loop.loop
        self._loop.loop.call_soon_threadsafe(self._client.disconnect_socket)
        self._loop.stop()


def no_usable_nodes(url: str, notes: Iterable[str]) -> SourceError:
    return SourceError(f"{url} gives none of the mapped nodes: {next(iter(notes))}")
