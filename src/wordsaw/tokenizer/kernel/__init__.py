"""The kernel that chooses where to cut a text into chunks."""
