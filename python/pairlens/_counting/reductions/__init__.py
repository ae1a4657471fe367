"""One reduction a file: its outputs, and its call into the core."""
