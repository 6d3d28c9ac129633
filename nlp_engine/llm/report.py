"""Records what a language model failed to answer, and what was left out of its replies."""

from collections.abc import Mapping

from msgspec import Struct

from nlp_engine.llm.chat import Failure
from nlp_engine.llm.replies import Omission


class AnnotationReport(Struct):
    """`failures` and `example_names` identify notes by name."""

    failures: dict[str, Failure] = {}
    omissions: dict[Omission, int] = {}
    example_names: set[str] = set()

    def add_omissions(self, omissions: Mapping[Omission, int]) -> None:
        for kind, count in omissions.items():
            self.omissions[kind] = self.omissions.get(kind, 0) + count
