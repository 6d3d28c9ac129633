"""Built-in definitions of the assertions, and of the labels and relation types of the project templates."""

from nlp_engine.editing.label_mapping import Kind

ASSERTION_DEFINITIONS = {
    "present": "the patient has or had it",
    "absent": "it is denied, ruled out or resolved",
    "possible": "it is suspected or uncertain",
    "conditional": "the patient has it only under certain conditions",
    "hypothetical": "the patient might develop it",
    "associated_with_someone_else": "another person, such as a relative, has it",
}

BUILTIN_DEFINITIONS: dict[Kind, dict[str, str]] = {
    "spans": {
        "problem": "A disease, symptom or abnormal finding.",
        "test": "A laboratory test, measurement, imaging study or other diagnostic procedure.",
        "treatment": "A drug, procedure or device that is used to treat a patient.",
        "drug": "The name of a drug or drug class.",
        "dose": "The amount of a drug, with its unit.",
        "route": "How a drug is given.",
        "frequency": "How often a drug is given.",
        "duration": "For how long a drug is given.",
    },
    "relations": {
        "TrIP": "The treatment improved or cured the problem.",
        "TrWP": "The problem worsened or did not improve under the treatment.",
        "TrCP": "The treatment caused the problem.",
        "TrAP": "The treatment is given for the problem, and no outcome is stated.",
        "TrNAP": "The treatment is withheld or stopped because of the problem.",
        "TeRP": "The test revealed the problem, or its result is stated.",
        "TeCP": "The test is done to investigate the problem, and no result is stated.",
        "PIP": "One problem indicates or causes the other.",
    },
    "labels": {},
}

STATUS_DEFINITIONS = {"Y": "present", "N": "absent", "Q": "questionable", "U": "not mentioned"}


def get_builtin_definition(kind: Kind, name: str) -> str:
    """Return the built-in definition of the schema entry `name` of `kind`, or an empty string."""
    definitions = BUILTIN_DEFINITIONS[kind]
    return definitions.get(name) or definitions.get(name.lower(), "")
