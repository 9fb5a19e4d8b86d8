"""What each stage says about its run: typed, bounded in size and quick to import."""
