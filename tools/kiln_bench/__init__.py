"""Times Java programs under several set-ups. docs/benchmarking.md is its manual."""


class UsageError(Exception):
    """Something that the user can mend. The message says what."""
