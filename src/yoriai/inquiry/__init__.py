"""Questions: answering them, keeping them, and learning from them."""
