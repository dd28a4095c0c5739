"""What users call: texts in, results out."""
