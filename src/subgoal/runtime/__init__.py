"""What an export runs. It, and all that it imports, needs only Python 3.10, NumPy 1 and onnxruntime."""
