"""The loops over tokens that make a batch."""
