"""Operations that write, read and search memories."""
