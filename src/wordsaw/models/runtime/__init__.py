"""ONNX Runtime: graphs, weights, sessions and batches. Nothing here knows an architecture or a task."""
