"""The third step: one join pairs the rows of two tables. It knows no format."""
