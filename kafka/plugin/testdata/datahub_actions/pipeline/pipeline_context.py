"""A stand-in for the part of DataHub that the bridge calls."""


class PipelineContext:
    def __init__(self, pipeline_name, graph):
        self.pipeline_name, self.graph = pipeline_name, graph
