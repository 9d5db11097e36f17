"""A stand-in for the part of DataHub that the bridge calls."""


class AcrylDataHubGraph:
    def __init__(self, graph):
        self.graph = graph
