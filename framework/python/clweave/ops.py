"""A function for each loaded operation: inputs by position, and options by keyword.

A function checks its stage at once, and returns an `Array` that is not yet computed, or a named
tuple of them. A sink, such as `write` or `plot`, runs at once and passes its first input on.
"""

from clweave._operations import function_named as __getattr__  # noqa: F401
from clweave._operations import names as __dir__  # noqa: F401
