"""Results for people. A view turns a result into blocks, for a terminal, Markdown or HTML."""
