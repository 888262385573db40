"""The offer and the answer with which two nigh peers agree on more than Google's protocol."""

from dataclasses import dataclass

from .schema import pb
from .ukey2 import sha256
from .validator import demand, demand_fields

FIELD = 28265
VERSION = 1
GCM = 1


@dataclass
class Extension:
    """What one side is willing to agree on. Only a server says who it is."""

    service_id: str
    features: int = GCM
    version: int = VERSION
    endpoint_id: bytes = b"MOCK"
    endpoint_info: bytes = b"mock"

    def offer(self, request):
        binding = sha256(sha256(self.service_id.encode()) + request)
        return pb.HandshakeExtension(version=self.version, features=self.features, binding=binding)

    def answer(self, offer, request):
        demand(offer.version >= VERSION, "an offer needs a version")
        demand(offer.binding == self.offer(request).binding, "an offer must hash the request")
        return pb.HandshakeExtension(
            version=min(self.version, offer.version),
            features=self.features & offer.features,
            endpoint_id=self.endpoint_id,
            endpoint_info=self.endpoint_info,
        )

    def check(self, answer):
        demand_fields(answer, "version", "features", "endpoint_id", "endpoint_info")
        demand(VERSION <= answer.version <= self.version, "the version must be one on offer")
        demand(not answer.features & ~self.features, "each feature must be one on offer")
