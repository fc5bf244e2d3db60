"""Results for people. A view turns a result into blocks, which the terminal, Markdown and HTML share."""
