"""The X API v2: its client, the pages that it sold us, and what they cost."""
