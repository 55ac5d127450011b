"""What a syntax tree means: names, indices and scopes, vectors and matrices, all reduced to indexed scalars."""
