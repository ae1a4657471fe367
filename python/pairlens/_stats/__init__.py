"""The arithmetic that the questions share. Import its modules one by one: some load SciPy."""
