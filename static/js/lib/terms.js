// Defines the technical terms of the pages. `Term` shows a definition in place, and the Help page lists them all.

/** The terms by key, under the Help page's headings. Each is `[name, definition]`. */
export const TERM_GROUPS = {
  Annotations: {
    span: ["Span", "Labelled words, such as “chest pain” labelled as a problem. Also called a mention."],
    attribute: ["Attribute", "A value on a span, such as whether a drug is current or stopped."],
    assertion: [
      "Assertion",
      "Whether a problem is present, absent, possible, conditional, hypothetical or someone else's.",
    ],
    link: ["Code", "A span's code in a terminology, such as I10 in ICD-10-CM."],
    relation: ["Relation", "A connection between two spans, such as a drug and its dose."],
    documentLabel: ["Document label", "A value for a whole note, such as its smoking status."],
    schema: ["Schema", "The labels, attributes and relations that this project uses."],
    layer: [
      "Layer",
      "One set of annotations on the notes. The gold, each annotator and each model has its own, so that they can be compared.",
    ],
    gold: [
      "Gold",
      "The gold standard: the annotations that your team accepts as correct. Models learn from it and are scored against it.",
    ],
    done: [
      "Done",
      "Marked complete for a task, such as spans or relations. Only what is done is learned from and scored.",
    ],
    possibleError: [
      "Possible error",
      "An annotation that may be wrong or missing, with the reason and a proposed fix. You decide whether it is an error.",
    ],
    likelyError: [
      "Likely error",
      "A possible error that has at least a 10% chance of being real. These come first in the list, and you can stop after them.",
    ],
    difference: [
      "Difference",
      "Where another layer disagrees with the one that you edit: a span that it suggests (+) or lacks (−), or another length, label or value.",
    ],
    adjudication: ["Adjudication", "Deciding what goes into the gold where annotators disagree."],
    testSplit: ["Locked test split", "Notes that no model learns from, so that they show how it will do on new notes."],
  },
  "Rules and words": {
    recognizer: [
      "Recognizer",
      "A rule that finds the spans of one label without training: a word list, a terminology or a pattern.",
    ],
    trigger: ["Trigger", "A phrase that is evidence for a document label, such as “enlarged heart” for cardiomegaly."],
    cue: ["Cue", "A phrase that sets the assertion of nearby problems, such as “denies” or “family history of”."],
    lexicon: ["Lexicon", "The project's dictionary: misspellings, abbreviations, word lists and terminologies."],
    wordList: ["Word list", "A named list of words of one kind, such as drugs. Files and the API call it a gazetteer."],
    terminology: ["Terminology", "A list of codes and their names, such as ICD-10-CM or SNOMED CT."],
    textual: ["Textual", "A document label that follows only what the note states, such as “has diabetes”."],
    intuitive: [
      "Intuitive",
      "A document label that also counts what a clinician would infer, such as diabetes from insulin.",
    ],
  },
  Models: {
    model: ["Model", "What training learns from the notes that are done. It suggests annotations for other notes."],
    encoder: [
      "Encoder",
      "A neural network, such as BERT, that has already learned a language from a large body of text. Fine-tuning continues its training on your gold.",
    ],
    languageModel: [
      "Language model",
      "A chat model that an administrator has connected. The notes that you give it are sent to its server.",
    ],
  },
  Scores: {
    precision: ["PPV", "Positive predictive value, or precision: of what was marked, the percentage that is correct."],
    recall: ["Sensitivity", "Also called recall: of what should be marked, the percentage that was marked."],
    f1: ["F1", "PPV and sensitivity in one score (their harmonic mean). It is high only if both are. 100 is perfect."],
    specificity: ["Specificity", "Of the notes without this value in the gold, the percentage that were not given it."],
    npv: [
      "NPV",
      "Negative predictive value: of the notes that were not given this value, the percentage that lack it.",
    ],
    interval: ["95% CI", "The 95% confidence interval: the range in which the score would probably lie on more notes."],
    kappa: ["Kappa", "Cohen's κ: agreement between two people beyond chance. 0 is chance, and 1 is full agreement."],
    alpha: ["Alpha", "Krippendorff's α: like kappa, but for any number of people."],
    macro: [
      "Macro average",
      "The mean of each label's or value's own score, so that rare ones count as much as common ones.",
    ],
    crossValidation: [
      "Cross-validation",
      "Dividing the notes into parts (folds), and scoring each part with a model that was trained on the other parts.",
    ],
  },
};

export const TERMS = Object.assign({}, ...Object.values(TERM_GROUPS));
