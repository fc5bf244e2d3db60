"""What the studies say about Kannagara."""
