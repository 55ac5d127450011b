"""Mathematics with indices and symbolic sizes, on SymPy expressions: derivatives, proofs and counterexamples."""
