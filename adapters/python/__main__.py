"""Serves an engine: python THIS-FOLDER ENGINE VARIANT. The command runs the same files from a zip file."""

import importlib
import os
import sys

# Thread pools read these when they are loaded.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1", VECLIB_MAXIMUM_THREADS="1")
# Here, because the optimisers may import onnxruntime before their harness does.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

engine, variant = sys.argv[1:]
importlib.import_module("ffcheck.engines." + engine.replace("-", "_")).main(variant)
