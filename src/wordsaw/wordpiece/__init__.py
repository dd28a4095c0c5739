"""BERT tokenization: model files, the scanner, batches and decoding."""
