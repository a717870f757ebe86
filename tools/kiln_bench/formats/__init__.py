"""The forms that results are written in. Each module has a function from an Analysis to text."""
