"""A stand-in for the part of DataHub that the bridge calls."""


def pre_json_transform(obj):
    return {**obj, "wire": True}
