"""Errors that a user can cause. Each message names the cause, and is fit to show as it is."""


class SettingError(ValueError):
    """A setting is unknown, out of range, or at odds with another."""

    def __init__(self, key: str, problem: str) -> None:
        super().__init__(key, problem)
        self.key = key
        self.problem = problem

    def __str__(self) -> str:
        return f"{self.key} {self.problem}"


class DivergenceError(SettingError):
    """A chain or a training run left the range of sensible numbers."""


class OwnCodeError(SettingError):
    """A user's model or sampler failed, or did not return what was expected."""


class DataError(ValueError):
    """A file cannot be read as points."""


class AmbiguousDataError(DataError):
    """A file has several readings; `option` names the argument that picks one."""

    def __init__(self, message: str, option: str) -> None:
        super().__init__(message)
        self.option = option
