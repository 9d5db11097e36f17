"""A stand-in for the part of DataHub that the bridge calls."""

DatahubClientConfig = dict


class DataHubGraph:
    def __init__(self, config):
        self.config = config
