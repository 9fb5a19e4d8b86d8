"""The YouTube Data API, and its pages in the vault."""
