"""What the vault remembers of the records and people that it has seen."""
