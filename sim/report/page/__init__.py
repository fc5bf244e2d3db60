"""`sim report`: a result as one HTML page with charts."""
