"""The templates from which a project can start: each is a schema with its recognizers and guidelines."""

from nlp_engine.errors import UserError
from nlp_engine.recognizer_settings import MEDICATION_FIELDS, Recognizers
from nlp_engine.schema import (
    BUILTIN_ATTRIBUTES,
    COLOURS,
    NO_TERMINOLOGY,
    PRESETS,
    DocumentLabel,
    RelationType,
    Schema,
    SpanType,
)
from nlp_engine.schema_files import SchemaFile, read_schema_file

_CONTEXT_ATTRIBUTES = tuple(BUILTIN_ATTRIBUTES[name] for name in ("negation", "temporality", "experiencer"))
_PROBLEMS = Schema(
    spans=(
        SpanType("problem", COLOURS[0], takes_assertion=True, attributes=_CONTEXT_ATTRIBUTES),
        SpanType("test", COLOURS[1]),
        SpanType("treatment", COLOURS[2]),
    ),
    relations=PRESETS["i2b2-2010"].relations,
    declared=True,
)
_PROBLEM_GUIDELINES = """\
Mark each problem (a disease, symptom or abnormal finding), test and treatment as a whole noun phrase, with its \
article and modifiers, at every mention.
Mark a problem even if it is denied, past, hypothetical or a relative's, and record that in its attributes."""

_MEDICATIONS = Schema(
    spans=(
        SpanType(
            "drug", COLOURS[0], attributes=(BUILTIN_ATTRIBUTES["status"],), recognizers=Recognizers(builtins=("drug",))
        ),
        *(
            SpanType(field, colour, terminology=NO_TERMINOLOGY, recognizers=Recognizers(builtins=(field,)))
            for field, colour in zip(MEDICATION_FIELDS, COLOURS[1:], strict=False)
        ),
    ),
    relations=tuple(RelationType(f"has_{field}", (("drug", field),), nearest="head") for field in MEDICATION_FIELDS),
    declared=True,
)
_MEDICATION_GUIDELINES = """\
Mark each drug or drug class by its name alone, at every mention.
Mark its dose (40 mg), route (PO), frequency (twice daily) and duration (for 10 days), and relate each to the drug.
Status: taking if the patient takes it or is to start it; stopped if it has ended; held if it is paused; allergy if \
the patient is allergic to it or does not tolerate it.
A substance that a test measures (digoxin level) is not a drug."""

_SMOKING = Schema(labels=(DocumentLabel("Smoking", ("current", "former", "never", "not_mentioned")),), declared=True)
_SMOKING_GUIDELINES = """\
Label the patient's own tobacco smoking at the time of the note.
current: smokes now, however little, or is trying to quit.
former: has smoked and has quit.
never: denies smoking, with no past use stated.
not_mentioned: the note says nothing about the patient's own smoking.
Relatives, second-hand smoke and other substances do not count."""

_RESULT_LINK = '(of|is|was|were|are|at|to|:|=|"("|-|elevated|increased|decreased|high|low)'
_LAB_RESULTS = Schema(
    spans=(
        SpanType("test", COLOURS[1], recognizers=Recognizers(builtins=("test",))),
        SpanType(
            "value",
            COLOURS[2],
            terminology=NO_TERMINOLOGY,
            recognizers=Recognizers(
                patterns=(
                    f"<test> {_RESULT_LINK}{{0,3}} [<measurement>]",
                    "<test> (is | was | were | are | : | -)? [positive | negative | normal | reactive | nonreactive]",
                )
            ),
        ),
    ),
    relations=(RelationType("has_value", (("test", "value"),), nearest="head"),),
    declared=True,
)
_LAB_GUIDELINES = """\
Mark each test by its name. Mark its result as a value, with its unit (7.2 mmol/L) or as a word (negative), and relate \
the test to it. A reference range is not a value."""

TEMPLATES = {
    "problems": SchemaFile.from_schema(_PROBLEMS, _PROBLEM_GUIDELINES),
    "medications": SchemaFile.from_schema(_MEDICATIONS, _MEDICATION_GUIDELINES),
    "smoking": SchemaFile.from_schema(_SMOKING, _SMOKING_GUIDELINES),
    "lab-results": SchemaFile.from_schema(_LAB_RESULTS, _LAB_GUIDELINES),
    **{name: SchemaFile.from_schema(schema) for name, schema in PRESETS.items()},
}


def get_template(name: str) -> SchemaFile:
    """Return the template `name`. Raise `UserError` if there is none."""
    if name not in TEMPLATES:
        raise UserError(f"There is no schema named {name[:100]!r}. The templates are {', '.join(TEMPLATES)}.")
    return TEMPLATES[name]


def load_schema_argument(argument: str) -> SchemaFile:
    """Return the schema that a command's `argument` names: a `.json` file, or else a template."""
    return read_schema_file(argument) if argument.lower().endswith(".json") else get_template(argument)
