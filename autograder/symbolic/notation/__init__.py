"""Reading what people write: text → tokens → chains of sides → syntax trees. No SymPy, and no meaning yet."""
