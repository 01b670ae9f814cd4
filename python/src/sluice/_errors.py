"""Sluice's errors, as exceptions."""


class SluiceError(Exception):
    """A job failed. `problem` says what went wrong, and `next_step`, unless it is empty, what to do about it."""

    __module__ = "sluice"

    def __init__(self, problem: str, next_step: str = "") -> None:
        super().__init__(problem, next_step)
        self.problem = problem
        self.next_step = next_step

    def __str__(self) -> str:
        return f"{self.problem}\nNext: {self.next_step}" if self.next_step else self.problem


class InputError(SluiceError, ValueError):
    """The data or an argument is at fault, so trying again will not help."""

    __module__ = "sluice"


class ProcessEndedError(SluiceError):
    """The binary ended without an answer, as it does when it is killed."""
