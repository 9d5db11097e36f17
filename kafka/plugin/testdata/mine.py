"""Plug-ins as a user would write them."""

import json
import os
import subprocess
import sys
from types import SimpleNamespace


def noisy(config):
    print('{"topiclens": 1, "id": 2, "result": {"token": "printed"}}')
    os.write(1, b"from C, ")
    subprocess.run(["echo", "from a child"], check=True)
    return f"{config}{sys.stdin.read()}", 2_000_000_000.5, "ann", {"zone": "z"}


def in_milliseconds(config):
    return str(config), 2_000_000_000_500


def raises(config):
    raise ValueError("no vault")


def bare(config):
    return "hunter2"


def empty(config):
    return "", 0


def crashes(config):
    os._exit(7)


class Provider:
    @classmethod
    def create(cls, config):
        token = SimpleNamespace(token=config["role"], expires_at=None)
        return SimpleNamespace(get_token=lambda: token)


class Registry:
    @classmethod
    def create(cls, config, report):
        registry = cls()
        registry.config, registry.report = config, report
        if config.get("env") == "DOWN":
            report.warning("schemaless", exc=ConnectionError("refused"))
        return registry

    def get_subjects(self):
        return [json.dumps(self.config, sort_keys=True)]

    def get_schema_metadata(self, topic, platform_urn, is_subject):
        if topic == "outage":
            self.report.warning("schemaless", exc=ConnectionError("refused"))
        if topic != "orders":
            return None
        aspect = {"platform": platform_urn, "subject": is_subject}
        return SimpleNamespace(to_obj=lambda: aspect)
