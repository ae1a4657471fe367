"""What every layer needs. Import its modules one by one: some must load without NumPy."""
