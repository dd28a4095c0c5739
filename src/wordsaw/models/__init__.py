"""BERT models run by ONNX Runtime: loading, fill-mask, question answering and the memory report."""
