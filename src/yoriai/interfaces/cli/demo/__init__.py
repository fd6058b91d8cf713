"""`yoriai demo`: a short story, played by real processes on a real store."""
