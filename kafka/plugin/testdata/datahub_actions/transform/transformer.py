"""A stand-in for the class that the manual's example extends."""


class Transformer:
    pass
