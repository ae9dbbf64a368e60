"""Makes large imports quicker."""

import contextlib
import gc
from collections.abc import Iterator


@contextlib.contextmanager
def loading() -> Iterator[None]:
    """Pauses the garbage collector during an import, and exempts all that then exists.

    What is imported stays for good, so scanning it would only cost time. Whatever else exists
    then can never be collected, so use this at most once for each import.
    """
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
