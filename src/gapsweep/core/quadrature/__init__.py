"""Small point sets that stand for laws and for large samples."""
