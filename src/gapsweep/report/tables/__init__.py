"""The report's tables, each shown on the page and saved as booktabs LaTeX and as CSV."""
