"""What is inherited, and how it is bred. A population is a float32 matrix, one genome a row."""
