"""Operations that answer questions, and learn from them."""
