"""The architectures, each as a graph from word vectors to hidden states."""
