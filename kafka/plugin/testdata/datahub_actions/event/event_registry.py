"""A stand-in for the part of DataHub that the bridge calls."""

import json
from types import SimpleNamespace


class EntityChangeEvent(SimpleNamespace):
    @classmethod
    def from_json(cls, text):
        return cls(**json.loads(text))

    def as_json(self):
        return json.dumps(vars(self))


mapping = {"EntityChangeEvent_v1": EntityChangeEvent}
event_registry = SimpleNamespace(mapping=mapping, get=mapping.__getitem__)
