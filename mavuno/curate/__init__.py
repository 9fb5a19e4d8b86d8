"""Clean, locate, identify language, redact, dedupe and validate."""
