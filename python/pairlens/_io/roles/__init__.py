"""The second step: which columns are the embeddings, the labels and the texts."""
