"""Apply fixes to the working tree."""
