"""A suite with every kind of verdict, on which CI holds rlit against lit. Some tests fail."""

import os
import tempfile

import lit.formats

config.name = "agreement"
config.suffixes = [".ll", ".test"]
config.test_format = lit.formats.ShTest()
config.test_source_root = os.path.dirname(__file__)
config.test_exec_root = os.path.join(tempfile.gettempdir(), "rlit-agreement")
config.available_features.add("fast")
config.substitutions.append(("%greeting", "hello"))
