"""Each language's declarations other than functions: types, fields, nested modules and imports."""
