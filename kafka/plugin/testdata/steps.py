"""Steps of an Actions pipeline, as a user would write them."""


class Step:
    @classmethod
    def create(cls, config, ctx):
        step = cls()
        step.config, step.ctx = config, ctx
        return step


class OnlyTags(Step):
    def matches(self, event):
        return event.event.category == "TAG"


class Rename(Step):
    def transform(self, event):
        print("renaming")
        event.event_type = self.config["to"]
        event.meta["pipeline"] = self.ctx.pipeline_name
        event.meta["server"] = self.ctx.graph.graph.config["server"]
        return event


class Shout(Step):
    def transform(self, event):
        event.event.category += "!"
        return event


class Batch(Step):
    def act(self, event):
        return False

    def close(self):
        raise OSError("cannot flush")


class Forgetful:
    @classmethod
    def create(cls, config, ctx):
        pass
