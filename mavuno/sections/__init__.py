"""Each stage's summary as blocks, shared by the review report and the card."""
