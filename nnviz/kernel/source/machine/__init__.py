"""What the mathematics runs on: vectors, matrix products, random numbers and the compiler."""
