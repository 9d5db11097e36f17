"""A stand-in for the part of DataHub that the bridge calls."""


class EventEnvelope:
    def __init__(self, event_type, event, meta):
        self.event_type, self.event, self.meta = event_type, event, meta
