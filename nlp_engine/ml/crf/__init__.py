"""Linear-chain CRFs, which are trained and run with array operations over many sentences at once."""

from nlp_engine.ml.crf.features import Block, Column, Features
from nlp_engine.ml.crf.lattice import Lattice
from nlp_engine.ml.crf.model import Crf
from nlp_engine.ml.crf.training import CrfTrainingSettings, train

__all__ = ["Block", "Column", "Crf", "CrfTrainingSettings", "Features", "Lattice", "train"]
