"""A policy for a machine that has only NumPy and onnxruntime."""
