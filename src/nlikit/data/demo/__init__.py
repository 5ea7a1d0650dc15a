"""A generated corpus with planted biases, and its grammar's own tags, synonyms and vectors."""

from nlikit.data.demo.corpora import DemoCorpora
from nlikit.data.demo.resources import antonyms, synonyms, tag, vectors

# Raise this whenever any row, tag, synonym or vector changes.
VERSION = 3

__all__ = ["VERSION", "DemoCorpora", "antonyms", "synonyms", "tag", "vectors"]
