"""The functions that `import mavuno` offers to notebooks, one module each."""
