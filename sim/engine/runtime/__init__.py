"""What kernels are made of: compiling, vectors, random numbers, compaction and tallies."""
