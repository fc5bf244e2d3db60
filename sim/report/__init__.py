"""Results for people. A view turns a result into blocks and charts, and a renderer draws them."""
