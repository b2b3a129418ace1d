"""Failures that a person can act on. Each message says what happened and what to do."""


class CutawayError(Exception):
    """Pages and commands show the message of any subclass, with no traceback."""


class InputError(CutawayError):
    """A request is malformed, or past a limit."""


class ModelError(CutawayError):
    """A model, or a file that goes with it, cannot be fetched or read."""


class BusyError(CutawayError):
    """Too many jobs are waiting."""


class CostlyError(CutawayError):
    """A run is allowed, but long enough that the person should agree to it first."""
