"""What is drawn for a person to read. rich is imported only when something is drawn."""
