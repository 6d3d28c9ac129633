"""Makes user-supplied names safe to use as file names."""

import re

from nlp_engine.io.markup import BIDIRECTIONAL_CONTROLS

# Control characters, line separators, and the bidirectional controls that can disguise a file's extension.
_CONTROL_CHARACTERS = rf"\x00-\x1f\x7f-\x9f\u2028\u2029{BIDIRECTIONAL_CONTROLS}"
_UNSAFE_IN_NAME = re.compile(rf'[{_CONTROL_CHARACTERS}/\\:*?"<>|]|^[.~ ]|[. ]$')
_DEVICE_NAME = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)


def sanitize_file_name(name: str) -> str:
    """Return `name` as a file name that is valid and harmless on every operating system."""
    name = _UNSAFE_IN_NAME.sub("_", name.encode()[:200].decode(errors="ignore"))
    return f"_{name}" if not name or _DEVICE_NAME.match(name) or name.startswith("__MACOSX") else name
