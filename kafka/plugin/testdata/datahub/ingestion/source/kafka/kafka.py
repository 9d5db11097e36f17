"""A stand-in for the part of DataHub that the bridge calls."""


class KafkaSourceConfig:
    model_fields = ("connection", "env", "profiling")

    @classmethod
    def model_validate(cls, config):
        return config


class KafkaSourceReport:
    def warning(self, message, exc=None):
        print(message)
