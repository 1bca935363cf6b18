"""The paper's two networks, their folder format and their training."""
