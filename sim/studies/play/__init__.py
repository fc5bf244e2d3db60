"""`sim play`: how a scenario should be played, and how much skill matters."""
