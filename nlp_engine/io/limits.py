"""Defines the size limits beyond which input is refused. docs/formats.md documents them."""

MB = 1 << 20

MAX_NOTE_CHARACTERS = 2_000_000
MAX_NAME_CHARACTERS = 255
MAX_LAYER_COUNT = 200  # annotators and models in one import
MAX_RECORD_BYTES = 64 * MB  # a line, a JSON value, an XML element, or a file that is read whole
MAX_NESTING_DEPTH = 64  # levels of JSON or XML
NESTING_ERROR = f"it is nested more than {MAX_NESTING_DEPTH} levels deep"

MAX_UPLOAD_BYTES = 2048 * MB
MAX_ARCHIVE_BYTES = 8192 * MB  # all that one import's archives expand to
MAX_ARCHIVE_RATIO = 200  # expanded size over packed size, once past RECORD_BYTES
MAX_ARCHIVE_FILE_COUNT = 1_000_000
MAX_ARCHIVE_DEPTH = 3
