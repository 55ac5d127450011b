"""What a syntax tree means: names, indices, vectors and matrices, all reduced to indexed scalars."""
