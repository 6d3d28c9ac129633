// Gives the API's names of methods, feature sets and experiment runs their titles on the pages.

import { replaceUnderscores, TASKS } from "../lib/index.js";

const METHOD_TITLES = {
  auto: "Automatic choice",
  rules: "Rules only",
  crf: "Word sequence model (CRF)",
  svm: "Word weights (SVM)",
  logistic: "Word weights (logistic regression)",
  wide: "Whole-note word weights",
  cnn: "Neural network (CNN)",
  lexical: "Closest name",
  transformer: "Fine-tuned encoder",
  llm: "Language model",
};
const FEATURE_TITLES = {
  affixes: "word beginnings and endings",
  after: "words after",
  before: "words before",
  between: "words between",
  boundary: "the span's own words",
  clusters: "similar words",
  consistency: "other mentions",
  expansions: "spelling and abbreviations",
  gazetteers: "word lists",
  gold: "codes in the gold",
  inside: "the spans' own words",
  lexicon_type: "nearest cue",
  nearest: "nearest-span rule",
  note: "whole note",
  readings: "spelling and abbreviations",
  types: "span labels",
  types_between: "labels between",
};

export const ENCODER_METHOD = "transformer";
export const ENCODER_DEFINITION =
  "A neural network, such as BERT, that has already learned a language from a large body of text. Fine-tuning continues its training on your gold.";

export const formatTask = (task) => TASKS[task] ?? task;
export const formatMethod = (method) => METHOD_TITLES[method] ?? method;
export const formatFeatureSet = (name) => FEATURE_TITLES[name] ?? replaceUnderscores(name);

/** Return the title of the run `name` in an experiment of `kind`. Runs are named after a method or a feature set. */
export function formatRunName(name, kind = "") {
  return name.replace(/^(with |without )?(\w+)/, (_, prefix = "", word) =>
    prefix || kind === "selection" ? prefix + formatFeatureSet(word) : formatMethod(word),
  );
}
