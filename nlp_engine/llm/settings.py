"""The parts of a prompt that users edit, and the settings of the method `llm`."""

from typing import Annotated

from msgspec import Meta, Struct

from nlp_engine.document import FrozenStruct
from nlp_engine.editing.label_mapping import KINDS, Kind, LabelMapping
from nlp_engine.llm.definitions import get_builtin_definition
from nlp_engine.llm.server import LLM_METHOD

DEFAULT_INSTRUCTIONS = (
    "You annotate clinical notes. Read the note carefully, and annotate only what it states. "
    "Follow the definitions and guidelines below."
)

Definition = Annotated[str, Meta(max_length=2000, pattern=r"^[^\x00]*$")]


class Definitions(Struct, frozen=True):
    """The definition of each span label, relation type and document label, by name."""

    spans: dict[str, Definition] = {}
    relations: dict[str, Definition] = {}
    labels: dict[str, Definition] = {}

    def get_definition(self, kind: Kind, name: str) -> str:
        """Return the definition of the entry `name` of `kind`. It defaults to the built-in one, or an empty string."""
        definitions: dict[str, str] = getattr(self, kind)
        return definitions.get(name, get_builtin_definition(kind, name))

    def map_labels(self, mapping: LabelMapping) -> Definitions:
        """Return the definitions under the new names in `mapping`. The target of a merge keeps its own."""
        mapped = {}
        for kind in KINDS:
            items = sorted(getattr(self, kind).items(), key=lambda item: item[0] not in mapping.get_names(kind))
            mapped[str(kind)] = {new: text for old, text in items if (new := mapping.map_name(kind, old))}
        return Definitions(**mapped)


class Prompt(Struct, frozen=True):
    """What a prompt contains beside the schema. A label that `definitions` omits has its built-in one, if any."""

    instructions: Annotated[str, Meta(max_length=20_000, pattern=r"^[^\x00]*$")] = DEFAULT_INSTRUCTIONS
    definitions: Definitions = Definitions()
    use_guidelines: bool = True
    example_count: Annotated[int, Meta(ge=0, le=10)] = 2
    max_part_characters: Annotated[int, Meta(ge=200, le=100_000)] = 3000  # a longer note is split
    max_reply_tokens: Annotated[int, Meta(ge=64, le=100_000)] = 4096


class LlmSettings(FrozenStruct, frozen=True):
    method: str = LLM_METHOD
    seed: int = 0  # unused, because requests have temperature 0
    prompt: Prompt = Prompt()
    guidelines: str = ""
