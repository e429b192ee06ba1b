"""The one way in which a client is told no."""


class RefusalError(Exception):
    """Its words are always ours: the victim's server may quote the instruction, or our key."""

    def __init__(self, status: int, code: str, message: str) -> None:
        super().__init__(message)
        self.status = status
        self.code = code
