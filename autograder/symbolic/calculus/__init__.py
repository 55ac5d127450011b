"""SymPy expressions with indices and symbolic sizes: derivatives, proofs and counterexamples."""
