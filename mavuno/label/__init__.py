"""Human and LLM votes to merged labels and splits."""
